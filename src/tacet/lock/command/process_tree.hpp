#pragma once

// Everything that a command has started. A process group would miss what calls setsid, so the supervisor is a
// subreaper instead: orphans come to it, and the tree below it stays whole.

#include <sys/types.h>

#include <vector>

namespace tacet::lock {

struct Process {
  pid_t pid = 0;
  pid_t group = 0;
};

// This process's descendants, parents first.
std::vector<Process> descendants();

// Signals each descendant once. Those in `group`, if that is not 0, get it together, so none slips by in a
// fork.
void signal_descendants(int signal, pid_t group);

}  // namespace tacet::lock
