#pragma once

// Results of the simulator as rows of a table.

#include <string>

#include "tacet/problem/exclusion/simulate.hpp"
#include "tacet/report/table.hpp"
#include "tacet/sim/stated.hpp"
#include "tacet/sim/termination/simulate.hpp"

namespace tacet::cli {

report::Row mutex_row(const sim::MutexAlgorithm& algorithm, const sim::MutexSetup& setup,
                      const sim::MutexResult& result);

// `setup` is the settled one.
report::Row termination_row(const sim::TerminationAlgorithm& algorithm, const graph::Graph& graph,
                            const sim::TerminationSetup& setup, const sim::TerminationResult& result);

// A row for each node: its share of wins over all trials, and its place in the tree of the one trial shown.
report::Table node_rows(const sim::TerminationAlgorithm& algorithm, const graph::Graph& graph,
                        const sim::TerminationResult& result, const sim::TerminationOutcome& shown);

// What follows the settings in a row of a stated problem.
void add_stated_fields(report::Row& row, const sim::StatedSetup& setup, const sim::Trials& trials,
                       const sim::StatedResult& result);

}  // namespace tacet::cli
