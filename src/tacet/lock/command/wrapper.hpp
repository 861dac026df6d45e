#pragma once

#include <string>

#include "tacet/lock/command/child.hpp"
#include "tacet/lock/local/claims.hpp"

namespace tacet::lock {

struct Finish {
  int status = 0;
  std::string message;  // Set if the status is not the command's own.
  // The terminal's Ctrl-C ended the command. A shell stops its script only if its child dies of that too.
  bool interrupted = false;
};

// Runs a command under `claim`, which is held, and releases that. The calling process stands in for the
// command: it passes on signals, and its death is the command's. It must have one thread, and should exit
// afterwards.
Finish run_under_lock(Claims& claims, ClaimId claim, Launch launch);

}  // namespace tacet::lock
