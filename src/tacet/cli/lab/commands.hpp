#pragma once

#include <fmt/core.h>

#include "tacet/cli/command.hpp"

namespace tacet::cli {

Command graph_command();
Command quorums_command();
Command study_command();

// A line under "Algorithms:" in --help, from which the shell's completion reads the name.
inline std::string algorithm_line(std::string_view name, std::string_view summary) {
  return fmt::format("  {:<27} {}\n", name, summary);
}

}  // namespace tacet::cli
