#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tacet/machine/types.hpp"
#include "tacet/model/judge.hpp"

namespace tacet::sim {

using Tally = std::vector<std::pair<std::string_view, std::uint64_t>>;

// What one trial came to. Nodes are numbered as in the graph, whatever ids they had in the trial; those that
// joined follow. Times are in the units of the delay.
struct TerminationOutcome {
  // What went wrong, as a sentence. Empty if nothing did.
  std::string failure;
  bool false_termination = false;
  bool undetected = false;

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

}  // namespace tacet::sim
