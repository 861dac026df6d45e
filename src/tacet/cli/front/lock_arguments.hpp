#pragma once

#include <string>
#include <vector>

#include "tacet/lock/local/messages.hpp"

namespace tacet::cli {

struct LockArguments {
  bool help = false;
  bool version = false;
  bool verbose = false;
  bool close = false;
  int conflict_status = 1;
  std::string socket;
  lock::Acquire request;
  std::vector<std::string> command;
  std::string label;  // Names the command without its arguments, which may be secret.
};

// Reads a command line as flock(1) does. Throws UsageError.
LockArguments parse_lock_arguments(int argc, char** argv);

extern const char* const lock_help;

}  // namespace tacet::cli
