#pragma once

// A number that a command and all its descendants bear, by which the agent knows them once their supervisors
// are dead. It is their limit on file locks (RLIMIT_LOCKS), which Linux has not enforced since 2.4.25. Unlike
// a descriptor, a variable or a process group, a limit outlasts closing everything, `env -i` and setsid, and
// every user may read it.

#include <sys/types.h>

#include <array>
#include <cstdint>

namespace tacet::lock {

using Mark = std::uint64_t;

// One that no other command has. It is 0, which is no mark, if this process is bound by a lower limit.
Mark new_mark();

// Marks this process. It makes only system calls.
void bear(Mark mark);

// Where locks are nested, these are the marks of the innermost and of the outermost.
std::array<Mark, 2> marks_of(pid_t pid);

}  // namespace tacet::lock
