#include "tacet/problem/termination/findings.hpp"

#include <algorithm>

namespace tacet::model {
namespace {

// Marks every node that can be reached along `next` from one already marked.
void spread(const std::vector<std::vector<NodeId>>& next, std::vector<bool>& marked) {
  std::vector<NodeId> pending;
  for (NodeId node = 0; node < marked.size(); ++node) {
    if (marked[node]) pending.push_back(node);
  }
  while (!pending.empty()) {
    const NodeId node = pending.back();
    pending.pop_back();
    for (const NodeId other : next[node]) {
      if (!marked[other]) pending.push_back(other);
      marked[other] = true;
    }
  }
}

bool includes(std::span<const NodeId> whole, std::span<const NodeId> part) {
  return std::includes(whole.begin(), whole.end(), part.begin(), part.end());
}

}  // namespace

Complaint judge_snapshot_receipt(Epoch message, Epoch receiver, bool reported_in_transit) {
  if (message > receiver) return "a snapshot holds the receipt of a message, but not its sending";
  if (message < receiver && !reported_in_transit) return "a snapshot misses a message in transit";
  if (message == receiver && reported_in_transit) return "a snapshot holds a message that did not cross it";
  return {};
}

Complaint judge_snapshot_complete(Epoch reporter, Epoch oldest) {
  if (oldest < reporter) return "a snapshot was called complete with a node or a message missing";
  return {};
}

std::vector<NodeId> deadlocked_nodes(const std::vector<std::vector<NodeId>>& waits_for,
                                     const std::vector<bool>& stirring) {
  std::vector<std::vector<NodeId>> may_wake(waits_for.size());
  for (NodeId node = 0; node < waits_for.size(); ++node) {
    for (const NodeId awaited : waits_for[node]) may_wake[awaited].push_back(node);
  }
  std::vector<bool> alive = stirring;
  spread(may_wake, alive);
  std::vector<NodeId> deadlocked;
  for (NodeId node = 0; node < alive.size(); ++node) {
    if (!alive[node]) deadlocked.push_back(node);
  }
  return deadlocked;
}

Complaint judge_deadlocked(std::span<const NodeId> reported, std::span<const NodeId> at_start,
                           std::span<const NodeId> now) {
  if (!includes(now, reported)) return "a node that may still wake was called deadlocked";
  if (!includes(reported, at_start)) return "a wave missed a deadlocked node";
  return {};
}

Complaint judge_cut_off(NodeId reached, NodeId reachable, NodeId nodes) {
  if (reachable == nodes || reached >= nodes) return "a partition was reported in a connected network";
  if (reached < reachable) return "a wave counted fewer nodes than it could reach";
  return {};
}

Complaint judge_election(std::span<const termination::WaveView> nodes) {
  if (nodes.empty()) return {};
  const NodeId leader = nodes.front().initiator;
  std::vector<std::vector<NodeId>> children(nodes.size());
  for (NodeId node = 0; node < nodes.size(); ++node) {
    if (leader == no_node || nodes[node].initiator != leader) return "the nodes do not agree on a leader";
    if ((nodes[node].parent == no_node) != (node == leader)) return "the tree's root is not the leader";
    if (node != leader) children[nodes[node].parent].push_back(node);
  }
  std::vector<bool> in_tree(nodes.size());
  in_tree[leader] = true;
  spread(children, in_tree);
  if (std::find(in_tree.begin(), in_tree.end(), false) != in_tree.end()) return "the parents form a cycle";
  return {};
}

}  // namespace tacet::model
