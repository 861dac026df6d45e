#pragma once

// The optional parts of the contract: what some detectors can be told, and what they find besides a verdict.

#include <optional>
#include <vector>

#include "tacet/protocol/termination/contract.hpp"

namespace tacet::termination {

// A node's part in the last wave that it joined. Once a wave has won, its initiator is the elected leader
// and the parents form a spanning tree.
struct WaveView {
  // no_node until a wave arrives: Mattern's white.
  NodeId initiator = no_node;
  // no_node at the initiator.
  NodeId parent = no_node;
  // Mattern's red; green once this is false again. No node stays engaged in a quiet network.
  bool engaged = false;
};

template <class M>
concept ShowsWave = requires(const M& machine) {
  { machine.wave() } -> std::same_as<WaveView>;
};

// The notices behind Info::tolerates. They may reach an active node.
//
// link_up and link_down reach both ends in one step, and `site` already lists the new neighbours. Whatever
// was in flight on a link that goes down is gone, with no further notice. A node joins, passive and newly
// made, by gaining a link, and is not started before. A node leaves or dies by losing every link, and is told
// nothing itself. Unless the algorithm tolerates partition, only a passive node leaves, and the others stay
// connected and keep an initiator.
//
// control_lost and basic_lost reach the sender in the step that loses the message.
template <class M>
concept HearsOfFaults = requires(M& machine, const Site& site, NodeId peer, typename M::Out& out) {
  machine.link_up(site, peer, out);
  machine.link_down(site, peer, out);
  machine.control_lost(site, peer, out);
  machine.basic_lost(site, peer, out);
};

// wait_for(peers) names, in order, the neighbours that may wake this node, and no other sends it a basic
// message. It is called before the first idle(), and may be called again whenever the node is active.
template <class M>
concept WaitsFor = requires(M& machine, std::span<const NodeId> peers) { machine.wait_for(peers); };

// What one step found.
struct Findings {
  // A wave reached only this many of the nodes. Each live node says this or announces, once, and stops.
  std::optional<NodeId> cut_off;

  // Save this node's state for the next snapshot. In received(), that is the state before the message.
  bool record = false;
  // In received(): the message was in transit across the snapshot that this node recorded last.
  bool in_transit = false;
  // Every node has recorded, and every message in transit across the snapshot has been reported.
  bool snapshot_complete = false;

  // The nodes that can never wake again, in order. Each wave that wins lists every node that was deadlocked
  // when it began.
  std::optional<std::vector<NodeId>> deadlocked;
};

template <class Message>
struct OutWithFindings : Out<Message> {
  Findings findings;

  void clear() {
    Out<Message>::clear();
    findings = {};
  }
};

template <class M>
concept Finds = requires(typename M::Out& out) { out.findings; };

template <class M>
concept TakesSnapshots = M::takes_snapshots;

}  // namespace tacet::termination
