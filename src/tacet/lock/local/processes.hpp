#pragma once

// This host's processes, as /proc shows them.

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace tacet::lock {

struct Process {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t group = 0;
  pid_t session = 0;
  bool ended = false;  // It only waits to be reaped.
};

// The names that are numbers, in a folder such as /proc.
std::vector<int> numbers_in(const std::string& folder);

// The text of /proc/PID/FILE, which is empty if the process has gone.
std::string read_about(pid_t pid, const std::string& file);

std::optional<Process> find_process(pid_t pid);

}  // namespace tacet::lock
