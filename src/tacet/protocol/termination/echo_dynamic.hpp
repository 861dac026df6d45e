#pragma once

#include "tacet/protocol/termination/echo_link_counters.hpp"

namespace tacet::termination {

// Counts the nodes that a wave reaches, and keeps each link's share of S.
struct CensusPiggyback : PlainPiggyback {
  struct Payload {
    NodeId nodes = 0;
    TACET_FIELDS(nodes);
  };

  LinkCounts balance;
  NodeId nodes_below = 0;
  bool active = true;
  TACET_FIELDS(balance, nodes_below, active);

  Tag sent(NodeId to);
  void received(NodeId from, Tag tag, Findings& findings);
  void idle() { active = false; }
  void enter(const Site& /*site*/, const Wave& /*wave*/, Findings& /*findings*/) { nodes_below = 0; }
  static Payload query_payload(NodeId /*to*/) { return {}; }
  Payload echo_payload(const Site& /*site*/, NodeId /*to*/) { return {std::exchange(nodes_below, 0) + 1}; }
  void absorb(const Payload& payload) { nodes_below += payload.nodes; }
  bool conclude(const Site& site, Findings& findings);
};

extern template class EchoLayer<CensusPiggyback>;

// Mattern's section 7: changing and faulty networks. A node that learns of a fault begins a newer wave, which
// replaces the one that the fault may have blocked or spoilt. That can make any node the winner, so
// initiators ask the winner for further tests. Told the number of nodes, it also reports a partition or a
// dead node.
class EchoDynamic : public EchoLayer<CensusPiggyback> {
 public:
  EchoDynamic() : EchoLayer(EchoTime::Restart::ask) {}
  static std::span<const Algorithm<EchoDynamic>> variants();

  void link_up(const Site& site, NodeId peer, Out& out);
  void link_down(const Site& site, NodeId peer, Out& out);
  void control_lost(const Site& site, NodeId peer, Out& out);
  void basic_lost(const Site& site, NodeId peer, Out& out);

 private:
  void restart(const Site& site, Out& out);
  void repeat_answer(NodeId peer, Out& out) const;
};

}  // namespace tacet::termination
