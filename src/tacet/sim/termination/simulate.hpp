#pragma once

// The timed simulation of termination detection.
//
//     const auto algorithms = termination_algorithms();
//     const TerminationAlgorithm& echo = find_termination_algorithm("echo-time", algorithms);
//     const auto result = simulate_termination(echo, graph::ring(64), {.initiators = 4}, {.count = 100});

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "tacet/graph/graph.hpp"
#include "tacet/model/trace.hpp"
#include "tacet/sim/statistics.hpp"
#include "tacet/sim/termination/detectors.hpp"
#include "tacet/sim/termination/outcome.hpp"
#include "tacet/sim/termination/setup.hpp"
#include "tacet/sim/trials.hpp"

namespace tacet::sim {

// The whole catalogue, and then the known-faulty algorithms. machines.hpp adds others to such a list.
std::vector<TerminationAlgorithm> termination_algorithms();
// Throws UsageError.
const TerminationAlgorithm& find_termination_algorithm(std::string_view name,
                                                       std::span<const TerminationAlgorithm> algorithms);

// What `auto` stands for: the algorithm that survives these faults or, without any, the runtime's choice.
std::string_view automatic_algorithm(const Faults& faults);

// The setup as it will run: with its defaults filled in, and with FIFO links, one initiator or one source
// where the algorithm needs them. Throws UsageError for what cannot be run, such as a change of links that
// the algorithm does not tolerate. Any algorithm may lose messages, but is told so only if it tolerates that.
TerminationSetup settle(TerminationSetup setup, const termination::Info& info, const graph::Graph& graph);

// Each Summary is over the trials that have the figure: TerminationOutcome says what each one means.
struct TerminationResult {
  Summary basic_messages, control_messages, announcements, control_hops, first_round_messages, waves;
  Summary work_time, detection_delay, announcement_delay;
  Summary faults_struck, most_basic_in_flight, snapshots, caught_in_transit, deadlocked, cut_off;
  // Totals over all trials.
  std::map<std::string_view, std::uint64_t> by_type, notes;
  // For each node that has any: its waves that came back unbeaten, and the trials whose verdict it found.
  std::map<NodeId, std::uint64_t> wins, verdicts;

  // Counts of trials.
  std::uint64_t false_terminations = 0;
  std::uint64_t undetected = 0;
  std::uint64_t other_failures = 0;
  std::optional<Failure> first_failure;

  void add(std::uint64_t seed, const TerminationOutcome& outcome);
};

// `graph` must be connected, with two-way links.
TerminationResult simulate_termination(const TerminationAlgorithm& algorithm, const graph::Graph& graph,
                                       const TerminationSetup& setup, const Trials& trials);

// The one trial with this seed, with its spanning tree. It is recorded if `trace` is not null.
TerminationOutcome run_termination(const TerminationAlgorithm& algorithm, const graph::Graph& graph,
                                   const TerminationSetup& setup, std::uint64_t seed,
                                   model::Trace* trace = nullptr);

// The graph's name for a node, or "joined-1" and so on for those that came later.
std::string node_name(const graph::Graph& graph, NodeId node);

}  // namespace tacet::sim
