#pragma once

// What every command that takes a GRAPH has in common.

#include <string>

#include "tacet/cli/command.hpp"
#include "tacet/graph/load.hpp"

namespace tacet::cli {

// Adds --weight, --unweighted, --input-format and --graph-seed, and shows progress while loading.
void reader_options(Command& command, graph::LoadOptions& options);

// The words that name this graph, read in this way, on a command line.
std::string graph_arguments(const std::string& source, const graph::LoadOptions& reading);

// Says what GRAPH may be, for a command's footer.
std::string graph_help();

void tell_notes(const graph::Loaded& loaded);

}  // namespace tacet::cli
