#include <fmt/core.h>

#include <array>

#include "tacet/check/termination_model.hpp"

namespace tacet::check {

NodeMask TerminationModel::component(const World& world, NodeId node) {
  NodeMask reached = 0;
  for (NodeMask pending = bit(node); pending != 0; pending &= ~reached) {
    const NodeId next = std::countr_zero(pending);
    reached |= bit(next);
    pending |= role(*world.nodes[next]).neighbours;
  }
  return reached;
}

void TerminationModel::add_faults(Turn& turn, const Census& census) const {
  const termination::Tolerates& tolerates = rules_.info.tolerates;
  const World& now = turn.now;
  for (std::size_t i = 0; (tolerates.lost_basic || tolerates.lost_control) && i < now.flight.size(); ++i) {
    const bool repeat = i > 0 && now.flight[i - 1] == now.flight[i];
    if (!repeat && (now.flight[i]->basic ? tolerates.lost_basic : tolerates.lost_control)) add_loss(turn, i);
  }
  if (!tolerates.new_links && !tolerates.failed_links) return;
  for (NodeId node = 0; node < size(); ++node) {
    if ((census.present & bit(node)) == 0) continue;
    const Role here = role(*now.nodes[node]);
    for (NodeId peer = node + 1; peer < size(); ++peer) {
      if ((here.neighbours & bit(peer)) != 0) {
        if (tolerates.failed_links) add_cut(turn, census, node, bit(peer), /*leaves=*/false);
      } else if (tolerates.new_links && role(*now.nodes[peer]).phase != Phase::gone) {
        add_link(turn, node, peer);
      }
    }
    if (tolerates.failed_links && here.neighbours != 0 &&
        (tolerates.partition || here.phase == Phase::passive)) {
      add_cut(turn, census, node, here.neighbours, /*leaves=*/true);
    }
  }
}

// Losing even a stale message makes its sender act.
bool TerminationModel::can_only_arrive(const World& world) const {
  return !rules_.info.tolerates.lost_control || Spent::in(world).faults == rules_.faults;
}

void TerminationModel::begin_fault(Turn& turn) const {
  Spent spent = Spent::in(turn.now);
  ++spent.faults;
  turn.next = turn.now;
  turn.next.counters = spent.packed();
}

void TerminationModel::add_loss(Turn& turn, std::size_t index) const {
  const Envelope& envelope = *turn.now.flight[index];
  begin_fault(turn);
  turn.next.flight.erase(turn.next.flight.begin() + static_cast<std::ptrdiff_t>(index));
  const Transition& notice = on(*turn.now.nodes[envelope.from],
                                envelope.basic ? Input::basic_lost : Input::control_lost, envelope.to);
  if (Step* step = add_move(turn, std::array{&notice}, no_duty)) {
    step->command = command("lose", envelope);
    step->lost.push_back(transfer(envelope));
  }
}

void TerminationModel::add_link(Turn& turn, NodeId one, NodeId other) const {
  begin_fault(turn);
  const std::array notices{&on(*turn.now.nodes[one], Input::link_up, other),
                           &on(*turn.now.nodes[other], Input::link_up, one)};
  if (Step* step = add_move(turn, notices, no_duty))
    step->command = fmt::format("link {} {}", name(one), name(other));
}

// Takes down the links from `node` to `peers`, with whatever they carry.
void TerminationModel::add_cut(Turn& turn, const Census& census, NodeId node, NodeMask peers,
                               bool leaves) const {
  const World& now = turn.now;
  std::vector<const Transition*> notices{
      leaves ? &on_vanish(*now.nodes[node])
             : &on(*now.nodes[node], Input::link_down, std::countr_zero(peers))};
  for (const NodeId peer : members(peers)) notices.push_back(&on(*now.nodes[peer], Input::link_down, node));

  turn.next = now;
  for (const Transition* notice : notices) turn.next.nodes[notice->next->node] = notice->next;
  const NodeMask staying = census.present & ~(leaves ? bit(node) : 0);
  if (!rules_.info.tolerates.partition && component(turn.next, std::countr_zero(staying)) != staying) return;

  begin_fault(turn);
  const auto severed = [&](const Envelope* envelope) {
    const NodeMask ends = bit(envelope->from) | bit(envelope->to);
    return (ends & bit(node)) != 0 && (leaves || (ends & peers) != 0);
  };
  std::erase_if(turn.next.flight, severed);
  Step* step = add_move(turn, notices, no_duty);
  if (step == nullptr) return;
  step->command =
      leaves ? command("remove", node) : fmt::format("cut {} {}", name(node), name(std::countr_zero(peers)));
  step->node = node;
  for (const Envelope* envelope : now.flight) {
    if (severed(envelope)) step->lost.push_back(transfer(*envelope));
  }
}

}  // namespace tacet::check
