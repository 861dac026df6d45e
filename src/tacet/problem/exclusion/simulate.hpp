#pragma once

// Mutual exclusion under a steady load, as in Lee's experiments.

#include "tacet/problem/exclusion/algorithm.hpp"
#include "tacet/sim/detail/statistics.hpp"
#include "tacet/sim/detail/trials.hpp"

namespace tacet::sim {

// The catalogue and leased-majority, with their known-faulty variants.
const std::vector<MutexAlgorithm>& mutex_algorithms();

// Throws UsageError, with the list.
const MutexAlgorithm& find_mutex_algorithm(std::string_view name,
                                           const std::vector<MutexAlgorithm>& among = mutex_algorithms());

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
  std::uint64_t violations = 0;
  std::uint64_t deadlocks = 0;
  std::optional<Failure> first_failure;
  // Totals over all trials.
  LeaseCounts lease;

  void add(std::uint64_t seed, const MutexOutcome& outcome);
};

// Throws UsageError for a setup that is impossible, too large, or short of what the algorithm needs.
MutexResult simulate_mutex(const MutexAlgorithm& algorithm, const MutexSetup& setup, const Trials& trials);

// The record of the trial with this seed.
model::Trace trace_mutex(const MutexAlgorithm& algorithm, const MutexSetup& setup, std::uint64_t seed);

}  // namespace tacet::sim
