#pragma once

// Mutual exclusion under a steady load, as in Lee's experiments.

#include "tacet/model/judge.hpp"
#include "tacet/sim/delay.hpp"
#include "tacet/sim/mutex/accountant.hpp"
#include "tacet/sim/mutex/nodes.hpp"
#include "tacet/sim/statistics.hpp"
#include "tacet/sim/trials.hpp"

namespace tacet::sim {

// For the timed scheduler. Times are in the delay's units.
struct MutexTiming {
  Delay delay{};
  // How long a node stays inside.
  double hold = 1;
  // What an algorithm that needs a bound on delays is told. By default, the true one.
  std::optional<double> delay_bound{};
};

struct MutexSetup {
  NodeId nodes = 4;
  // How many nodes wait or hold at any moment.
  NodeId load = 1;
  // Requests in a trial, over all nodes.
  std::uint64_t entries = 100;
  // Used only by an algorithm that needs quorums.
  std::string quorums = "billiard";
  // By default, links are FIFO only if the algorithm needs that.
  std::optional<bool> fifo{};
  // Without it, Lee's scheduler runs, and a time is a number of its cycles.
  std::optional<MutexTiming> timing{};
};

struct MutexFailure {
  std::uint64_t seed = 0;
  std::string cause;
};

// A trial that ends in a fault is counted as such, and adds nothing to the means.
struct MutexResult {
  Summary messages_per_entry;
  std::vector<std::pair<std::string_view, Summary>> by_type;
  // From request to entry.
  Summary waiting_time;
  // From an exit, while another node waits, to the next entry.
  Summary handoff_delay;
  // Jain's index of the nodes' mean waits: 1 when they are equal, 1/N when one node does all the waiting.
  Summary fairness;
  // The most requests that were made after one request and served before it.
  std::uint64_t most_overtakes = 0;
  // Zero for an algorithm without quorums.
  double mean_quorum_size = 0;
  std::uint64_t messages = 0;
  std::uint64_t violations = 0;
  std::uint64_t deadlocks = 0;
  std::optional<MutexFailure> first_failure;

  void add_figures(const Accountant::Figures& figures);
};

// Throws UsageError for a setup that is impossible, too large, or short of what the algorithm needs.
MutexResult simulate_mutex(const MutexAlgorithm& algorithm, const MutexSetup& setup, const Trials& trials);

// The record of the trial with this seed.
model::Trace trace_mutex(const MutexAlgorithm& algorithm, const MutexSetup& setup, std::uint64_t seed);

}  // namespace tacet::sim
