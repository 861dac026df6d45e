#pragma once

// Everything that a command has started. A process group would miss what calls setsid, so the supervisor is a
// subreaper instead: orphans come to it, and the tree below it stays whole.

#include <vector>

#include "tacet/lock/local/processes.hpp"

namespace tacet::lock {

// This process's descendants, parents first. It reads about every process of the host.
std::vector<Process> descendants();

struct Glance {
  std::vector<Process> descendants;
  int threads = 0;  // Theirs, which is what the glance cost.
};

// Reads about the descendants alone, but may miss some while others exit.
Glance glance_at_descendants();

// Signals each descendant once. Those in `group`, if that is not 0, get it together, so none slips by in a
// fork.
void signal_descendants(int signal, pid_t group);

}  // namespace tacet::lock
