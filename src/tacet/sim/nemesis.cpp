#include "tacet/sim/nemesis.hpp"

namespace tacet::sim {

using Counts = tacet::Faults;

Nemesis::Nemesis(Simulation& simulation, const Counts& faults, std::uint64_t events,
                 std::function<void(NodeId)> went_down)
    : simulation_(simulation), went_down_(std::move(went_down)), random_(simulation.layout().seed, 101) {
  simulation.noise.waiting = static_cast<double>(random_.below(3)) / 2;
  std::vector<Kind> kinds;
  for (const FaultSetting& fault : fault_settings)
    kinds.insert(kinds.end(), faults.*fault.count, fault.count);
  random_.shuffle(kinds);
  std::uint64_t moment = 0;
  for (const Kind kind : kinds) {
    // A fault often follows another closely, to hit the recovery.
    const bool follows = !plan_.empty() && random_.chance(0.3);
    moment = follows ? moment + random_.below(8) : random_.below(events);
    plan_.emplace(moment, kind);
  }
}

void Nemesis::tick(NodeId busy) {
  while (!plan_.empty() && plan_.begin()->first <= events_) hurry(busy);
  ++events_;
}

bool Nemesis::hurry(NodeId busy) {
  if (plan_.empty()) return false;
  const Kind kind = plan_.extract(plan_.begin()).mapped();
  if (simulation_.failure().empty()) strike(kind, busy);
  return true;
}

void Nemesis::strike(Kind kind, NodeId busy) {
  if (kind == &Counts::losses || kind == &Counts::duplicates) {
    ++(armed_.*kind);
    return;
  }
  const NodeId nodes = simulation_.size();
  NodeId node = random_.chance(0.5) ? busy : static_cast<NodeId>(random_.below(nodes));
  for (NodeId tried = 0; !simulation_.up(node); node = (node + 1) % nodes) {
    if (++tried == nodes) return;
  }
  if (kind == &Counts::cuts) return cut(node);
  if (kind == &Counts::partitions) return split(node);
  bring_down(node, kind == &Counts::deaths);
}

bool Nemesis::intercept(const Pending& event) {
  if (event.kind != Pending::Kind::message || event.from == event.to) return false;
  if (armed_.losses > 0) {
    --armed_.losses;
    ++struck_;
    Pending message = event;
    simulation_.lose(message);
    if (simulation_.protocol().type->handlers.loss && simulation_.up(event.from))
      simulation_.report_loss(event.from, event.to);
    return true;
  }
  if (armed_.duplicates > 0) {
    --armed_.duplicates;
    ++struck_;
    simulation_.duplicate(event, simulation_.layout().fifo ? 0 : some_time());
  }
  return false;
}

void Nemesis::bring_down(NodeId node, bool for_ever) {
  ++struck_;
  simulation_.halt(node, for_ever ? "dies" : "crashes");
  went_down_(node);
  simulation_.relink_all(node, 0);
  for (Pending* message : simulation_.in_flight()) {
    if (message->from == node && !random_.chance(simulation_.noise.waiting)) simulation_.lose(*message);
  }
  if (!for_ever) simulation_.later(some_time(), no_node, [this, node] { simulation_.restart(node); });
}

void Nemesis::cut(NodeId node) {
  std::vector<NodeId> peers;
  for (NodeId peer = 0; peer < simulation_.size(); ++peer) {
    if (simulation_.up(peer) && simulation_.connected(node, peer)) peers.push_back(peer);
  }
  if (peers.empty()) return;
  ++struck_;
  const NodeId peer = peers[random_.below(peers.size())];
  simulation_.disconnect(node, peer);
  simulation_.later(some_time(), no_node, [=, this] { simulation_.connect(node, peer); });
}

void Nemesis::split(NodeId node) {
  const NodeId nodes = simulation_.size();
  if (nodes == 1) return;
  ++struck_;
  std::vector<bool> side(nodes);
  for (NodeId each = 0; each < nodes; ++each) side[each] = random_.chance(0.5);
  side[node] = !side[(node + random_.between(1, nodes - 1)) % nodes];
  simulation_.partition(std::move(side), some_time());
}

// From an instant to 32 delays, with each order of magnitude about as likely.
Ticks Nemesis::some_time() {
  return random_.between(1, (32 * simulation_.layout().delay.mean()) >> (2 * random_.below(5)));
}

}  // namespace tacet::sim
