#pragma once

#include "tacet/protocol/termination/echo_link_counters.hpp"

namespace tacet::termination {

// Counts the nodes that a wave reaches, and keeps each link's share of S.
struct CensusRider : PlainRider {
  struct Note {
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
  static Note query_note(NodeId /*to*/) { return {}; }
  Note echo_note(const Site& /*site*/, NodeId /*to*/) { return {std::exchange(nodes_below, 0) + 1}; }
  void absorb(const Note& note) { nodes_below += note.nodes; }
  bool conclude(const Site& site, Findings& findings);
};

extern template class EchoLayer<CensusRider>;

// Mattern's section 7: changing and faulty networks. A node that learns of a fault begins a newer wave, which
// replaces the one that the fault may have blocked or spoilt. That can make any node the winner, so
// initiators ask the winner for further tests. Told the number of nodes, it also reports a partition or a
// dead node.
class EchoDynamic : public EchoLayer<CensusRider> {
 public:
  struct Policy {
    // The paper covers a new link only at an engaged node. At one that has echoed, doing nothing either
    // blocks the wave or lets a green node reach a white one, against lemma 3.
    bool restart_on_late_link = true;
  };

  EchoDynamic() : EchoDynamic(Policy{}) {}
  explicit EchoDynamic(Policy policy) : EchoLayer(EchoTime::Restart::ask), policy_(policy) {}
  static std::span<const Algorithm<EchoDynamic>> variants();

  void link_up(const Site& site, NodeId peer, Out& out);
  void link_down(const Site& site, NodeId peer, Out& out);
  void control_lost(const Site& site, NodeId peer, Out& out);
  void basic_lost(const Site& site, NodeId peer, Out& out);

 private:
  void restart(const Site& site, Out& out);
  void repeat_answer(NodeId peer, Out& out) const;

  Policy policy_;
};

}  // namespace tacet::termination
