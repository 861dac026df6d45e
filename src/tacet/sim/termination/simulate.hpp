#pragma once

// The timed simulation of termination detection.
//
//     const auto algorithms = termination_algorithms();
//     const TerminationAlgorithm& echo = find_termination_algorithm("echo-time", algorithms);
//     const auto result = simulate_termination(echo, graph::ring(64), {.initiators = 4}, {.count = 100});

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "tacet/graph/graph.hpp"
#include "tacet/sim/detail/core.hpp"
#include "tacet/sim/detail/delay.hpp"
#include "tacet/sim/detail/statistics.hpp"
#include "tacet/sim/detail/trials.hpp"

namespace tacet::model {
struct Trace;
}  // namespace tacet::model

namespace tacet::sim {

// The computation whose end is to be detected.
enum class Workload : std::uint8_t {
  // No node has work.
  none,
  // A budget of messages spreads at random: each node works, then splits what it was given among neighbours.
  diffusion,
  // Asynchronous shortest paths from node 0, after Chandy and Misra.
  sssp,
};

// How many faults of each kind a trial suffers. Each strikes at a random moment of the time that the same
// trial takes without faults.
struct Faults {
  std::uint32_t lost_control = 0;
  std::uint32_t lost_basic = 0;
  // These four keep the network connected.
  std::uint32_t failed_links = 0;
  std::uint32_t new_links = 0;
  std::uint32_t joins = 0;
  std::uint32_t leaves = 0;
  // A node dies, even while it has work.
  std::uint32_t crashes = 0;
  // Every link between two parts of the network fails.
  std::uint32_t partitions = 0;

  bool operator==(const Faults&) const = default;
};

// Times are in the units of `delay`. An algorithm's needs override what they must: see settle().
struct TerminationSetup {
  Workload workload = Workload::diffusion;
  // For diffusion: the basic messages in all (default: four for each node), the nodes that begin with work
  // (node 0, and others at random), and the most messages that a node sends each time.
  std::optional<std::uint64_t> messages;
  NodeId sources = 1;
  std::uint32_t fanout = 2;
  // The mean time for which a node stays active (default: half the mean delay).
  std::optional<double> work;
  // Basic messages go to any node, and not only along links, which breaks Mattern's lemma 3.
  bool bypass_links = false;

  // This many nodes, drawn for each trial, start waves; or exactly those of the graph in `start_at`.
  NodeId initiators = 1;
  std::vector<NodeId> start_at;
  // Each initiator sits out a random time up to this before its first start.
  double stagger = 0;
  // Ids, which break ties between waves, are shuffled for each trial. Otherwise they follow the graph's
  // order.
  bool random_ids = false;

  Delay delay;
  // Basic messages take this many times as long as control messages, as large ones would.
  std::uint32_t slow_basic = 1;
  bool fifo = false;
  // A control message between nodes that are not neighbours takes a shortest path, with a delay for each hop.
  // Otherwise it takes one delay, as on a cluster.
  bool routed = false;
  Faults faults;
};

// What one trial came to. Nodes are numbered as in the graph, whatever ids they had in the trial; those that
// joined follow. Times are in the units of the delay.
struct TerminationOutcome {
  // What went wrong, as a sentence. Empty if nothing did.
  std::string failure;
  bool false_termination = false;
  bool undetected = false;
  // A handler threw or crashed.
  bool threw = false;

  std::uint64_t basic_messages = 0;
  // Without the announcements, which only spread the verdict.
  std::uint64_t control_messages = 0;
  std::uint64_t announcements = 0;
  // Links crossed by both kinds, which is more than their number where they are routed.
  std::uint64_t control_hops = 0;
  // The control messages sent until a wave first came back unbeaten.
  std::optional<std::uint64_t> first_round_messages;
  // Control messages and announcements by kind, and the events that the machines noted, such as "collision".
  Tally by_type;
  Tally notes;
  std::uint64_t waves = 0;
  std::uint64_t faults_struck = 0;

  std::uint64_t most_basic_in_flight = 0;

  // When the work truly ended, how long after that the first node knew, and how long until the last did.
  std::optional<double> work_time;
  std::optional<double> detection_delay;
  std::optional<double> announcement_delay;
  // When the last event happened.
  double end_time = 0;

  // The node that found the verdict.
  std::optional<NodeId> leader;
  // The initiator of each wave that came back unbeaten, in order.
  std::vector<NodeId> winners;
  // (child, parent) in the wave that found the verdict, if the tree was asked for.
  std::vector<std::pair<NodeId, NodeId>> tree;

  // The sum of the distances that the sssp workload found.
  std::optional<double> distance_sum;
  // The most nodes reached by any wave that reported a partition or a dead node.
  std::optional<NodeId> cut_off;
  // Snapshots completed, and the basic messages that they found in transit.
  std::uint64_t snapshots = 0;
  std::uint64_t caught_in_transit = 0;
  // The first set of nodes that a wave reported as deadlocked.
  std::vector<NodeId> deadlocked;
};

using TerminationAlgorithm = Protocol;

// The whole catalogue, and then the known-faulty algorithms.
std::vector<TerminationAlgorithm> termination_algorithms();
// Throws UsageError.
const TerminationAlgorithm& find_termination_algorithm(std::string_view name,
                                                       std::span<const TerminationAlgorithm> algorithms);

// What `auto` stands for: the algorithm that survives these faults or, without any, the runtime's choice.
std::string_view automatic_algorithm(const Faults& faults);

// The setup as it will run: with its defaults filled in, and with FIFO links, one initiator or one source
// where the algorithm needs them. Throws UsageError for what cannot be run, such as a change of links that
// the algorithm does not tolerate. Any algorithm may lose messages, but is told so only if it tolerates that.
TerminationSetup settle(TerminationSetup setup, const Info& info, const graph::Graph& graph);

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

}  // namespace tacet::sim
