#pragma once

#include <string>
#include <vector>

#include "tacet/check/family.hpp"
#include "tacet/check/search.hpp"
#include "tacet/cli/command.hpp"
#include "tacet/model/trace.hpp"

namespace tacet::cli {

// `check`, with a subcommand for each name among the families, and `replay`.
// The `sole` family of a user's program needs no subcommand.
Command check_command(const std::vector<check::Family>& families, bool sole = false);
Command replay_command(std::vector<check::Family> families);

// What the two share.

// `setup` with each graph, be it a file or a generator, written out as its links.
Settings with_links(Settings setup, const check::Family& family);

ExitStatus exit_status(check::Verdict verdict);

// Adds `verdict`, and `why` and `trace`, which are too long for a table that people read.
void add_finding(report::Row& row, const check::Finding& finding, const check::Run& run,
                 report::Format format);

model::Trace trace_of(const Settings& setup, const check::Model& model, const check::Run& run,
                      const check::Finding& finding);

}  // namespace tacet::cli
