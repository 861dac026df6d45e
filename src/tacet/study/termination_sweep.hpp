#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tacet/sim/termination/simulate.hpp"
#include "tacet/study/figure.hpp"
#include "tacet/study/options.hpp"

namespace tacet::study {

// What one `tacet sim termination` command runs: every pair of an algorithm and a count of initiators.
struct TerminationSweep {
  std::vector<std::string> algorithms = {"echo-time"};
  // A generator, or empty for the user's own network.
  std::string graph;
  sim::TerminationSetup setup{};
  std::vector<NodeId> initiators = {1};
  std::uint64_t trials = 100;
  // A fault is the subject of the experiment.
  bool may_fail = false;
};

struct TerminationCell {
  std::string algorithm;
  NodeId nodes = 0;
  std::uint64_t edges = 0;
  NodeId initiators = 0;
  sim::TerminationResult result;

  std::uint64_t trials() const { return result.waves.count(); }
};
using TerminationCells = std::vector<TerminationCell>;
using Measure = sim::Summary sim::TerminationResult::*;

// The graph that a command line means by a generator's description.
graph::Graph generated(const std::string& description);

// Also adds the command and its rows to `figure`.
TerminationCells run(const TerminationSweep& sweep, const Options& options, Figure& figure);

// A series for each algorithm among `cells`.
std::vector<Series> series_by(const std::function<double(const TerminationCell&)>& x,
                              const TerminationCells& cells, Measure measure);
std::vector<Series> by_initiators(const TerminationCells& cells, Measure measure);
// A bar for each cell, named after its algorithm, from the lowest to the highest.
Bars ranking(std::string title, const TerminationCells& cells, Measure measure);

}  // namespace tacet::study
