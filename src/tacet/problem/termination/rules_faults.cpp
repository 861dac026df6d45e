// The faults of Mattern's section 7, each only where the algorithm tolerates it.

#include <fmt/core.h>

#include "tacet/problem/termination/rules.hpp"

namespace tacet::problem {

using check::bit;
using check::Envelope;

TerminationRules::NodeMask TerminationRules::component(const State& state, NodeId from, NodeId node,
                                                       NodeMask peers) {
  NodeMask reached = 0;
  for (NodeMask pending = bit(from); pending != 0; pending &= ~reached) {
    const NodeId next = std::countr_zero(pending);
    reached |= bit(next);
    pending |= state.nodes[next]->links & ~(next == node ? peers : (peers >> next & 1U) << node);
  }
  return reached;
}

void TerminationRules::add_faults(Expansion& x, const Census& census) const {
  const Tolerates& tolerates = info_.tolerates;
  const State& now = x.now;
  for (std::size_t i = 0; (tolerates.lost_basic || tolerates.lost_control) && i < now.flight.size(); ++i) {
    const bool repeat = i > 0 && now.flight[i - 1] == now.flight[i];
    if (!repeat && (now.flight[i]->basic ? tolerates.lost_basic : tolerates.lost_control)) add_loss(x, i);
  }
  if (!tolerates.new_links && !tolerates.failed_links) return;
  for (const Local* here : now.nodes) {
    const NodeId node = here->node;
    if ((census.present & bit(node)) == 0) continue;
    for (NodeId peer = node + 1; peer < x.size(); ++peer) {
      const bool linked = (here->links & bit(peer)) != 0;
      if (linked && tolerates.failed_links) add_cut(x, census, node, bit(peer), /*leaves=*/false);
      if (!linked && tolerates.new_links && now.nodes[peer]->life != check::Life::dead)
        add_link(x, node, peer);
    }
    if (tolerates.failed_links && here->links != 0 && (tolerates.partition || listens(*here))) {
      add_cut(x, census, node, here->links, /*leaves=*/true);
    }
  }
}

// Losing even a stale message makes its sender act.
bool TerminationRules::can_only_arrive(const State& state) const {
  return !info_.tolerates.lost_control || spent_in(state).faults == bounds_.faults;
}

void TerminationRules::begin_fault(Expansion& x) {
  Spent spent = spent_in(x.now);
  ++spent.faults;
  x.begin();
  x.set_record(spent);
}

void TerminationRules::add_loss(Expansion& x, std::size_t index) {
  const Envelope& envelope = *x.now.flight[index];
  begin_fault(x);
  x.lose(index);
  if (envelope.basic) {
    give(x, envelope.from, termination::BasicLost{envelope.to}, envelope.to);
  } else {
    x.tell(envelope.from, {.kind = Event::Kind::loss, .peer = envelope.to});
  }
  x.commit(check::no_fairness, [&] { return x.command("lose", envelope); });
}

void TerminationRules::add_link(Expansion& x, NodeId one, NodeId other) {
  begin_fault(x);
  x.tell(one, {.kind = Event::Kind::link_up, .peer = other});
  x.tell(other, {.kind = Event::Kind::link_up, .peer = one});
  x.commit(check::no_fairness, [&] { return fmt::format("link {} {}", x.name(one), x.name(other)); });
}

// Takes down the links from `node` to `peers`, with whatever they carry.
void TerminationRules::add_cut(Expansion& x, const Census& census, NodeId node, NodeMask peers,
                               bool leaves) const {
  const NodeMask staying = census.present & ~(leaves ? bit(node) : 0);
  if (!info_.tolerates.partition && component(x.now, std::countr_zero(staying), node, peers) != staying)
    return;
  const NodeId first = std::countr_zero(peers);
  begin_fault(x);
  x.lose_all([node, others = leaves ? ~NodeMask{0} : peers](const Envelope& envelope) {
    const NodeMask ends = bit(envelope.from) | bit(envelope.to);
    return (ends & bit(node)) != 0 && (ends & others) != 0;
  });
  if (leaves) {
    x.crash(node, check::Life::dead, "departure");
  } else {
    x.tell(node, {.kind = Event::Kind::link_down, .peer = first});
  }
  for (NodeMask left = peers; left != 0; left &= left - 1) {
    x.tell(std::countr_zero(left), {.kind = Event::Kind::link_down, .peer = node});
  }
  x.commit(check::no_fairness, [&] {
    return leaves ? x.command("remove", node) : fmt::format("cut {} {}", x.name(node), x.name(first));
  });
}

}  // namespace tacet::problem
