#pragma once

// Results of the simulator as rows of a table.

#include <string>

#include "tacet/report/table.hpp"
#include "tacet/sim/termination/simulate.hpp"

namespace tacet::cli {

// Adds the fields `name` and `name`_ci95. Both are null if no trial had the figure.
void add_mean(report::Row& row, const std::string& name, const sim::Summary& summary);

// `setup` is the settled one.
report::Row termination_row(const sim::TerminationAlgorithm& algorithm, const graph::Graph& graph,
                            const sim::TerminationSetup& setup, const sim::TerminationResult& result);

// A row for each node: its share of wins over all trials, and its place in the tree of the one trial shown.
report::Table node_rows(const sim::TerminationAlgorithm& algorithm, const graph::Graph& graph,
                        const sim::TerminationResult& result, const sim::TerminationOutcome& shown);

}  // namespace tacet::cli
