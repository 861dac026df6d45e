#pragma once

#include <vector>

#include "tacet/cli/command.hpp"
#include "tacet/machine/detail/any_problem.hpp"

namespace tacet::cli {

// `run`, with a subcommand for each problem, and `mutex` and `termination` if `own` has such algorithms. One
// problem and nothing else needs no subcommand.
Command run_command(const std::vector<AnyProblem>& stated, const Catalogue& own);

}  // namespace tacet::cli
