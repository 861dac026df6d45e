#pragma once

#include <optional>
#include <vector>

#include "tacet/protocol/termination/echo_link_counters.hpp"

namespace tacet::termination {

// Deadlock detection on a wait-for graph (Mattern's section 9 suggests it), while the rest of the system runs
// on. A passive node waits for a message from any one of a set of neighbours. Echoes collect the waits of the
// nodes that no message stirred in mid-wave; link counters see to it that none from another such node is
// still on its way. Those among them that wait only for each other are deadlocked.
class DeadlockPiggyback : public LinkCounterPiggyback {
 public:
  struct Sleeper {
    NodeId node = 0;
    std::vector<NodeId> waits_for;
    TACET_FIELDS(node, waits_for);
  };
  struct Payload {
    std::int64_t after = 0;
    std::vector<Sleeper> sleepers;
    TACET_FIELDS(after, sleepers);
  };

  void wait_for(std::span<const NodeId> peers) { waits_for_.emplace(peers.begin(), peers.end()); }
  void received(NodeId from, Tag tag, Findings& findings);
  void enter(const Site& site, const Wave& wave, Findings& findings);
  Payload query_payload(NodeId to) const { return {sent_to[to]}; }
  Payload echo_payload(const Site& site, NodeId to) { return {sent_to[to], take_sleepers(site)}; }
  void absorb(const Payload& payload);
  bool conclude(const Site& site, Findings& findings);

 private:
  std::vector<Sleeper> take_sleepers(const Site& site);

  // Every neighbour, until it is set.
  std::optional<std::vector<NodeId>> waits_for_;
  // No basic message has arrived since this node joined the wave that engages it.
  bool undisturbed_ = false;
  std::vector<Sleeper> sleepers_;

 public:
  TACET_FIELDS(sent_to, received_from, waits_for_, undisturbed_, sleepers_);
};

extern template class EchoLayer<DeadlockPiggyback>;

class EchoDeadlock : public EchoLayer<DeadlockPiggyback> {
 public:
  static std::span<const Algorithm<EchoDeadlock>> variants();

  void wait_for(std::span<const NodeId> peers) { piggyback_.wait_for(peers); }
};

}  // namespace tacet::termination
