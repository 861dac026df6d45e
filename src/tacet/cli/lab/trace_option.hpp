#pragma once

#include <string>
#include <vector>

#include "tacet/cli/command.hpp"
#include "tacet/model/trace.hpp"

namespace tacet::cli {

// Adds `--trace FILE`, which may be repeated. A file of no known format is refused before the command runs.
void trace_option(Command& command, std::vector<std::string>& paths);

// Writes each file in the format of its ending, and tells the user if it had to be shortened.
void write_traces(const std::vector<std::string>& paths, const model::Trace& trace);

}  // namespace tacet::cli
