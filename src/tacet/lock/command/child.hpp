#pragma once

#include <sys/types.h>

#include <array>
#include <csignal>
#include <vector>

#include "tacet/lock/local/mark.hpp"

namespace tacet::lock {

// The exit statuses that `tacet lock` has of its own: flock(1)'s, and EX_TEMPFAIL.
enum LockStatus : int {
  usage_status = 64,
  no_agent_status = 66,
  cannot_run_status = 69,
  internal_error_status = 70,
  unavailable_status = 75
};

// How to start the command as if its caller had.
struct Launch {
  std::vector<char*> arguments;  // Ends with a null.
  // flock's -o: what the command leaves running does not keep the lock.
  bool close = false;
  Mark mark = 0;
  sigset_t signal_mask{};
  bool ignores_children = false;
  // At a terminal it stays in its caller's process group, so that job control, Ctrl-C and pipelines work as
  // ever. Elsewhere this is 0, and it gets a group of its own.
  pid_t callers_group = 0;
};

// A new process group, whose leader is a child that has already exited and must not be reaped before spawn().
// The command is not to lead its group, since a leader cannot call setsid. Returns -1 if there can be no new
// process.
pid_t make_group();

struct Child {
  pid_t pid = -1;    // Negative if there can be no new process.
  bool ran = false;  // Otherwise it has said why not, and exited.
};

// Starts the command, which inherits `handed_down` unless told not to.
Child spawn(const Launch& launch, pid_t group, std::array<int, 2> handed_down);

}  // namespace tacet::lock
