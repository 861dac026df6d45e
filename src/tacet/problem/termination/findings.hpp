#pragma once

// Judges of what a wave finds besides a verdict, from the true global state. Each returns what is wrong, or
// nothing.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "tacet/protocol/termination/contract.hpp"

namespace tacet::model {

using Complaint = std::optional<std::string_view>;

// An epoch is the number of snapshots that a node has recorded. A basic message has its sender's.
using Epoch = std::uint32_t;

// After received(), with the receiver's epoch counting any record in that step.
Complaint judge_snapshot_receipt(Epoch message, Epoch receiver, bool reported_in_transit);

// When a node says that its snapshot is complete: `oldest` is the least epoch of any node or any basic
// message in flight.
Complaint judge_snapshot_complete(Epoch reporter, Epoch oldest);

// The nodes that can never wake, in order. `stirring` marks those that are active or have a basic message on
// its way to them; `waits_for[n]` lists the nodes that may send to n.
std::vector<NodeId> deadlocked_nodes(const std::vector<std::vector<NodeId>>& waits_for,
                                     const std::vector<bool>& stirring);

// All three are in order. The last two come from deadlocked_nodes(), when the wave began and now.
Complaint judge_deadlocked(std::span<const NodeId> reported, std::span<const NodeId> at_start,
                           std::span<const NodeId> now);

// When a node reports findings.cut_off: `reachable` is the size of its component now.
Complaint judge_cut_off(NodeId reached, NodeId reachable, NodeId nodes);

// Once a network that never changed is quiet, every node follows one leader, and the parents form a tree.
Complaint judge_election(std::span<const termination::WaveView> nodes);

}  // namespace tacet::model
