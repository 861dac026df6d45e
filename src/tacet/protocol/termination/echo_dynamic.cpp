#include "tacet/protocol/termination/echo_dynamic.hpp"

#include "tacet/protocol/termination/echo_layer_steps.hpp"

namespace tacet::termination {

template class EchoLayer<CensusPiggyback>;

NoTag CensusPiggyback::sent(NodeId to) {
  balance.add(to, 1);
  return {};
}

void CensusPiggyback::received(NodeId from, Tag /*tag*/, Findings& /*findings*/) {
  balance.add(from, -1);
  active = true;
}

bool CensusPiggyback::conclude(const Site& site, Findings& findings) {
  const NodeId reached = echo_payload(site, no_node).nodes;
  if (reached < site.size) findings.cut_off = reached;
  // A node that loses its last link ends its wave in the same step, passive or not.
  return !active;
}

std::span<const Algorithm<EchoDynamic>> EchoDynamic::variants() {
  static constexpr auto make = [](const Site&) { return EchoDynamic(); };
  static constexpr Algorithm<EchoDynamic> all[] = {
      {{"echo-dynamic",
        "echo-time for links and nodes that come and go, and messages that are lost",
        {.links = true},
        {.new_links = true, .failed_links = true, .lost_control = true, .lost_basic = true}},
       make},
      {{"echo-census",
        "echo-dynamic that counts nodes, and reports a partition or a dead node",
        {.links = true, .size = true},
        {.failed_links = true, .lost_control = true, .lost_basic = true, .partition = true}},
       make},
  };
  return all;
}

// Section 7: a node that is engaged sends a query along a new link. The paper says nothing of one that has
// echoed. There, doing nothing either blocks the wave or lets a green node reach a white one, against
// lemma 3.
void EchoDynamic::link_up(const Site& site, NodeId peer, Out& out) {
  if (stopped()) {
    repeat_answer(peer, out);
  } else if (wave().engaged) {
    out.note("wave extended");
    step(site, out, [&](auto& inner) { inner.send(peer, Query{waves_.clock()}); });
  } else if (waves_.clock().exists()) {
    restart(site, out);
  }
}

// Both ends forget the link's traffic. That writes off the messages lost with it, and lets a node leave
// without handing its counter to another.
void EchoDynamic::link_down(const Site& site, NodeId peer, Out& out) {
  const std::int64_t share = piggyback_.balance[peer];
  piggyback_.balance.add(peer, -share);
  waves_.count(-share, 0);
  restart(site, out);
}

// Section 7: whoever learns of the loss starts again.
void EchoDynamic::control_lost(const Site& site, NodeId peer, Out& out) {
  if (stopped()) {
    repeat_answer(peer, out);
  } else {
    restart(site, out);
  }
}

// Section 7: the sender corrects S, as if the message had come back to it.
void EchoDynamic::basic_lost(const Site& /*site*/, NodeId peer, Out& /*out*/) {
  piggyback_.balance.add(peer, -1);
  waves_.count(0, 1);
}

// This is safe at an active node too: its counter is read when its wave ends, and by then it is passive.
void EchoDynamic::restart(const Site& site, Out& out) {
  step(site, out, [&](auto& inner) {
    inner.note("restart");
    return waves_.initiate(site, inner);
  });
}

void EchoDynamic::repeat_answer(NodeId peer, Out& out) const {
  out.send(peer, cut_off_ ? Message(*cut_off_) : Message(Done{}));
}

}  // namespace tacet::termination
