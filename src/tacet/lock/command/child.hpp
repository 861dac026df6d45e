#pragma once

#include <sys/types.h>

#include <csignal>
#include <vector>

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

// Starts the command, which inherits `lifeline` unless told not to. Returns -1 if there can be no new
// process.
pid_t spawn(const Launch& launch, pid_t group, int lifeline);

}  // namespace tacet::lock
