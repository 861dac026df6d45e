// The faults that any problem can have. machine/detail/any_problem.hpp says what each does.

#include <fmt/format.h>

#include "tacet/check/expansion.hpp"

namespace tacet::check {
namespace {

std::size_t index_of(std::uint32_t Faults::* kind) {
  return std::ranges::find(fault_settings, kind, &FaultSetting::count) - fault_settings.begin();
}

// Fairness classes, after that of a node's start.
constexpr FairnessClass restarting = 2 * most_nodes;
constexpr FairnessClass writing = 3 * most_nodes;
constexpr FairnessClass mending = 4 * most_nodes;
constexpr FairnessClass healing = 5 * most_nodes;

}  // namespace

bool Expansion::may_strike(std::uint32_t Faults::* kind) const {
  return now.ledger->spent[index_of(kind)] < layout().faults.*kind;
}

Globals Expansion::begin_fault(std::uint32_t Faults::* kind) {
  begin();
  Globals globals = *now.ledger;
  ++globals.spent[index_of(kind)];
  set_globals(globals);
  return globals;
}

void Expansion::add_faults() {
  if (layout().faults == Faults{} && !space_->handlers().stored) return;
  for (std::size_t index = 0; index < now.flight.size(); ++index) {
    if (index == 0 || now.flight[index] != now.flight[index - 1]) add_message_faults(index);
  }
  for (const Local* local : now.nodes) add_node_faults(*local);
  if (layout().faults.cuts > 0) {
    for (const auto& [a, b] : layout().graph.pairs) add_link_faults(a, b);
  }
  add_partitions();
}

void Expansion::add_message_faults(std::size_t index) {
  const Envelope& envelope = *now.flight[index];
  const bool exposed = now.nodes[envelope.from]->life != Life::up || !can_arrive(envelope);
  if (exposed || may_strike(&Faults::losses)) {
    exposed ? begin() : void(begin_fault(&Faults::losses));
    lose(index);
    words_.node = envelope.to;
    if (space_->handlers().loss && !exposed) {
      tell(envelope.from, {.kind = Event::Kind::loss, .peer = envelope.to});
    }
    commit(no_fairness, [&] {
      const auto earlier = std::count(now.flight.begin(), now.flight.begin() + index, &envelope);
      return command("lose", envelope) + (earlier == 0 ? "" : fmt::format(" copy={}", earlier + 1));
    });
  }
  if (may_strike(&Faults::duplicates) && !envelope.basic && now.heads_queue(index) && can_arrive(envelope) &&
      space_->rules().listens(*now.nodes[envelope.to])) {
    begin_fault(&Faults::duplicates);
    next.flight.insert(next.flight.begin() + static_cast<std::ptrdiff_t>(index), &envelope);
    deliver(envelope);
    words_.stays = true;
    commit(no_fairness, [&] { return command("duplicate", envelope); });
  }
}

void Expansion::add_node_faults(const Local& local) {
  const NodeId node = local.node;
  const bool hears_of_links = space_->handlers().links;
  if (!local.writing.empty()) {
    begin();
    tell(node, {.kind = Event::Kind::stored});
    commit(writing + node, [&] { return command("write", node); });
  }
  if (local.life == Life::down) {
    begin();
    tell(node, {.kind = Event::Kind::restart});
    for (const NodeId peer : members(space_->origin().nodes[node]->links)) {
      if (!now.ledger->is_cut(node, peer)) tell_both(node, peer, Event::Kind::link_up);
    }
    commit(restarting + node, [&] { return command("restart", node); });
  }
  for (const auto kind : {&Faults::crashes, &Faults::deaths}) {
    if (local.life != Life::up || !may_strike(kind)) continue;
    const bool dies = kind == &Faults::deaths;
    begin_fault(kind);
    crash(node, dies ? Life::dead : Life::down, dies ? "death" : "crash");
    lose_all([&](const Envelope& envelope) {
      return envelope.to == node ? dies || hears_of_links : envelope.from == node && hears_of_links;
    });
    for (const NodeId peer : members(hears_of_links ? local.links : 0)) {
      tell(peer, {.kind = Event::Kind::link_down, .peer = node});
    }
    commit(no_fairness, [&] { return command(dies ? "kill" : "crash", node); });
  }
}

void Expansion::add_link_faults(NodeId a, NodeId b) {
  const bool mends = now.ledger->is_cut(a, b);
  if (!mends && !may_strike(&Faults::cuts)) return;
  mends ? begin() : void(begin_fault(&Faults::cuts));
  words_.node = a;
  tell_both(a, b, toggle_link(a, b));
  commit(mends ? mending + std::countr_zero(Globals::pair_bit(a, b)) : no_fairness,
         [&] { return fmt::format("{} {} {}", mends ? "mend" : "cut", name(a), name(b)); });
}

void Expansion::add_partitions() {
  if (now.ledger->apart != 0) {
    begin();
    Globals globals = *now.ledger;
    globals.apart = 0;
    set_globals(globals);
    return commit(healing, [] { return "heal"; });
  }
  if (!may_strike(&Faults::partitions)) return;
  for (NodeMask side = 2; side < bit(size()); side += 2) {
    Globals globals = begin_fault(&Faults::partitions);
    globals.apart = side;
    set_globals(globals);
    commit(no_fairness, [&] {
      return "partition " + list(now, [&](const Local& local) { return (side & bit(local.node)) != 0; });
    });
  }
}

Event::Kind Expansion::toggle_link(NodeId a, NodeId b) {
  Globals globals = *next.ledger;
  globals.cut ^= Globals::pair_bit(a, b);
  set_globals(globals);
  lose_all([&](const Envelope& sent) { return std::minmax(sent.from, sent.to) == std::minmax(a, b); });
  return globals.is_cut(a, b) ? Event::Kind::link_down : Event::Kind::link_up;
}

void Expansion::tell_both(NodeId a, NodeId b, Event::Kind kind) {
  if (!space_->handlers().links || next.nodes[a]->life != Life::up || next.nodes[b]->life != Life::up) return;
  tell(a, {.kind = kind, .peer = b});
  tell(b, {.kind = kind, .peer = a});
}

}  // namespace tacet::check
