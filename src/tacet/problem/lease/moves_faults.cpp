// What goes wrong with the leased lock in the checker, and what its operator does.

#include "tacet/problem/lease/moves.hpp"

namespace tacet::lease {

using check::Envelope;
using Stall = Host::Stall;

// The others do not notice that an agent is down until it is back. What it sent at an orderly stop arrives.
void Moves::take_down(NodeId node, bool orderly) {
  x_.lose_all([&](const Envelope& sent) { return sent.to == node || (sent.from == node && !orderly); });
  orderly ? give(node, Stop{}) : give(node, Host::Crash{});
}

void Moves::agent_faults(NodeId node) {
  if (!at(node).up()) {
    if (!at(node).has_state) return;
    fault(&FaultBudget::wipes, [&] { give(node, Host::Wipe{}); }, "wipe {}", node);
    const auto restore = [&] {
      give(node, Host::Restore{bounds_.disks[node]});
      change([](Ledger& ledger) { ++ledger.era; });
    };
    if (node < bounds_.members) fault(&FaultBudget::restores, restore, "restore {}", node);
    return;
  }
  const auto freeze = [&] {
    give(node, Host::Freeze{});
    change([&](Ledger& ledger) { ledger.frozen |= 1U << node; });
  };
  fault(&FaultBudget::crashes, [&] { take_down(node, false); }, "crash {}", node);
  fault(&FaultBudget::stops, [&] { take_down(node, true); }, "stop {}", node);
  fault(&FaultBudget::freezes, freeze, "freeze {}", node);
  for (NodeId other = node + 1; other < x_.size(); ++other) {
    const bool unborn = retired(other) && ledger_.left.twins > 0;
    if ((!at(other).up() && !unborn) || frozen(other) || x_.now.ledger->is_cut(node, other)) continue;
    fault(&FaultBudget::cuts, [&] { toggle_link(node, other); }, "cut {} {}", node, other);
  }
}

void Moves::client_faults(NodeId node) {
  const View& host = at(node);
  if (host.stall != Stall::none || (!host.waits && host.holds.empty())) return;
  constexpr auto budget = &FaultBudget::client_stalls;
  const auto stall = [&](Stall how) { return [this, node, how] { give(node, how, how); }; };
  fault(budget, stall(Stall::socket), "delay socket {}", node);
  fault(budget, stall(Stall::pause), "pause client {}", node);
  if (host.waits) fault(budget, stall(Stall::pause_at_entry), "pause at entry {}", node);
  fault(budget, [&] { finish(node, Host::End::die); }, "kill client {}", node);
}

void Moves::cluster_faults() {
  const NodeId twin = x_.size() - 1;
  const auto begin_twin = [&](bool empty) {
    change([&](Ledger& ledger) {
      ++ledger.era;
      ledger.retired ^= 1U << twin;
    });
    if (empty) give(twin, Host::Wipe{});
    start(twin);
  };
  fault(&FaultBudget::twins, [&] { begin_twin(false); }, "clone {}", bounds_.members - 1);
  fault(&FaultBudget::twins, [&] { begin_twin(true); }, "empty twin of {}", bounds_.members - 1);

  // A minimum hold does not outlast every disk.
  const auto rebuild = [&] {
    change([](Ledger& ledger) {
      ++ledger.era;
      ledger.history.held_until = {};
    });
    for (NodeId member = 0; member < bounds_.members; ++member) {
      take_down(member, false);
      give(member, Host::Wipe{});
    }
  };
  if (ledger_.frozen == 0) fault(&FaultBudget::rebuilds, rebuild, "rebuild all");
}

// The first two hosts have operators, who may race.
void Moves::orders(NodeId node) {
  if (node > 1 || !at(node).up()) return;
  for (NodeId host = 0; host < bounds_.members + bounds_.candidates && ledger_.left.changes > 0; ++host) {
    const std::string address = std::to_string(host);
    const bool adds = at(node).membership.seat_at(address) == nobody;
    const local::Order order{adds ? local::Order::Verb::add : local::Order::Verb::remove, address};
    fault(
        &FaultBudget::changes, [&] { give(node, order, host); }, "{} {} at {}", adds ? "add" : "remove", host,
        node);
  }
}

// The operator stops the one of two twins that is refused or, if that takes long, the newer.
void Moves::retire_a_twin() {
  const NodeId twin = bounds_.members + bounds_.candidates;
  if (twin == x_.size() || ledger_.retired != 0) return;
  for (const NodeId node : {twin, bounds_.members - 1}) {
    const auto retire = [&] {
      take_down(node, false);
      change([&](Ledger& ledger) { ledger.retired |= 1U << node; });
      for (NodeId other = 0; other < x_.size(); ++other)
        x_.tell(other, {.kind = Event::Kind::link_down, .peer = node});
    };
    if (at(node).phase == Phase::refused || x_.now.ledger->time > ledger_.ended + (4 * lease_ticks))
      offer(retire, "retire {}", node);
  }
}

}  // namespace tacet::lease
