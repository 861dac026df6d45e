#pragma once

// Simulates any problem that is stated as a Specification.

#include <map>

#include "tacet/graph/graph.hpp"
#include "tacet/machine/detail/any_problem.hpp"
#include "tacet/model/trace.hpp"
#include "tacet/sim/detail/delay.hpp"
#include "tacet/sim/detail/statistics.hpp"
#include "tacet/sim/detail/trials.hpp"

namespace tacet::sim {

struct StatedSetup {
  NodeId nodes = 3;
  // For Needs::links, in place of `nodes`.
  const graph::Graph* graph = nullptr;
  Delay delay = Delay::exponential(1);
  // By default, links are FIFO only if the algorithm needs that.
  std::optional<bool> fifo{};
  tacet::Faults faults{};
  // The most optional inputs in a trial. By default, 8 for each node.
  std::optional<std::uint64_t> inputs{};
  // The events after which a run counts as endless. By default, 5,000 and 100 for each pair of linked nodes.
  std::optional<std::uint64_t> steps{};
};

// The means are over the trials that did not fail.
struct StatedResult {
  Summary messages, inputs, time, faults_struck;
  // Totals over those trials.
  std::map<std::string_view, std::uint64_t> by_type, notes;
  // For each `sometimes` property, the trials in which it held.
  std::vector<std::pair<std::string, std::uint64_t>> sometimes;
  // Trials that broke an `always` property or failed in a handler; that missed an `eventually` property; and
  // that never came to rest, whether or not they failed.
  std::uint64_t violations = 0;
  std::uint64_t stuck = 0;
  std::uint64_t endless = 0;
  std::optional<Failure> first_failure;
};

// Throws UsageError for a setup that is too large, or short of what the algorithm needs.
StatedResult simulate_stated(const Specification& specification, const StatedSetup& setup,
                             const Trials& trials);
model::Trace trace_stated(const Specification& specification, const StatedSetup& setup, std::uint64_t seed);

}  // namespace tacet::sim
