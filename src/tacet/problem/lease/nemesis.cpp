#include "tacet/problem/lease/nemesis.hpp"

namespace tacet::lease {

using Kind = sim::LeaseFaultKind;
using Stall = Host::Stall;

Nemesis::Nemesis(sim::Simulation& simulation, Plan plan, Random& random)
    : sim_(simulation),
      plan_(std::move(plan)),
      random_(random),
      longest_gap_((2 * plan_.lease) >> random.below(3)),
      active_(plan_.faults.any()),
      disks_(simulation.size()) {}

void Nemesis::start() {
  for (NodeId host = 0; host < sim_.size(); ++host) start_agent(host);
  // A simulation's links are up from the first, and an agent's are not.
  for (NodeId host = 0; host < sim_.size(); ++host) {
    for (NodeId peer = 0; peer < peers_of(host); ++peer) {
      if (peer != host) sim_.step(host, {.kind = Event::Kind::link_up, .peer = peer}, "a link comes up");
    }
  }
  if (plan_.faults.has(Kind::loss))
    sim_.noise = {random_.fraction() * 0.2, random_.fraction() * 0.1, some_time() + 2};
  if (!active_) return;
  if (random_.chance(0.5)) give(sim_, 0, local::Order{}, "is told that the cluster is new");
  sim_.later(random_.below(longest_gap_), no_node, [this] { strike(); });
  tidy();
}

void Nemesis::stop() {
  active_ = false;
  if (std::exchange(sim_.noise, {}).longest == 1) return;
  // No real link goes on after reordering greetings.
  sim_.later(2 * plan_.lease, no_node, [this] {
    for (NodeId a = 0; a < plan_.listeners; ++a) {
      for (NodeId b = a + 1; b < sim_.size(); ++b) reconnect(a, b);
    }
  });
}

void Nemesis::write_soon(NodeId host) {
  const Ticks stalled = std::max(disks_[host].stalled_until, sim_.now()) - sim_.now();
  sim_.later(stalled + sim_.layout().delay.draw(random_), host, [this, host, run = disks_[host].run] {
    if (disks_[host].run == run) give(sim_, host, Host::Write{}, "a write reaches the disk");
  });
}

void Nemesis::lost(const sim::Pending& message) {
  const std::string_view kind = kinds_of<Message>.at(message.label);
  if ((kind != Greeting::kind && kind != Handover::kind) || !sim_.connected(message.from, message.to)) return;
  const std::pair<NodeId, NodeId> link = std::minmax(message.from, message.to);
  if (!breaking_.insert(link).second) return;
  sim_.later(plan_.lease / 4, no_node, [this, link] {
    breaking_.erase(link);
    reconnect(link.first, link.second);
  });
}

void Nemesis::reconnect(NodeId a, NodeId b) {
  if (!sim_.connected(a, b)) return;
  sim_.disconnect(a, b, 1);
  connect(a, b);
}

void Nemesis::strike() {
  if (!active_) return;
  // Faults often come in bursts, as in a rolling restart.
  sim_.later(random_.below(random_.chance(0.3) ? plan_.lease / 8 : longest_gap_), no_node,
             [this] { strike(); });
  constexpr std::array kinds{Kind::crashes, Kind::crashes, Kind::wipes,   Kind::partitions,
                             Kind::pauses,  Kind::disks,   Kind::freezes, Kind::restores,
                             Kind::twins,   Kind::changes, Kind::rebuilds};
  const Kind kind = kinds.at(random_.below(kinds.size()));
  if (!plan_.faults.has(kind)) return;
  if (kind == Kind::wipes || kind >= Kind::restores) return disturb_cluster(kind);
  const NodeId host = some_host();
  if (kind != Kind::partitions && kind != Kind::disks && keeps_twins_apart(host)) return;
  ++injected_;
  if (kind == Kind::partitions) partition(some_time());
  if (kind == Kind::pauses) pause(host, some_time());
  if (kind == Kind::freezes) freeze(host, random_.chance(0.5) ? some_time() : random_.below(2 * plan_.lease));
  if (kind == Kind::disks) disks_[host].stalled_until = sim_.now() + some_time();
  if (kind == Kind::crashes) restart(host);
}

void Nemesis::start_agent(NodeId host) {
  disks_[host].run = random_.between(1, std::uint64_t{1} << 48U);
  // The simulation's own time stands for the wall clock.
  give(sim_, host, Host::Start{disks_[host].run, sim_.now()}, "starts");
}

void Nemesis::connect(NodeId a, NodeId b) {
  if (disks_[a].run != 0 && disks_[b].run != 0) sim_.connect(a, b);
}

void Nemesis::restart(NodeId host) {
  if (std::exchange(disks_[host].run, 0) == 0) return;
  const bool orderly = random_.chance(0.3);
  orderly ? give(sim_, host, Stop{}, "stops") : give(sim_, host, Host::Crash{random_.chance(0.5)}, "crashes");
  if (!orderly && random_.chance(0.3)) plan_.kill_clients(host);
  const Ticks unnoticed = orderly ? 2 * sim_.layout().delay.mean() : some_time() + 1;
  for (NodeId peer = 0; peer < peers_of(host); ++peer) sim_.disconnect(host, peer, unnoticed);
  if (!disks_[host].snapshot || random_.chance(0.3)) disks_[host].snapshot = at(host).disk();
  sim_.later(some_time(), no_node, [this, host] {
    start_agent(host);
    for (NodeId peer = 0; peer < peers_of(host); ++peer) connect(host, peer);
  });
}

// Of the whole host, or only of its clients or their sockets.
void Nemesis::pause(NodeId host, Ticks span) {
  note_cut_off(span);
  sim_.later(0, host, [this, host, span] {
    constexpr std::array words{"pauses", "delays its socket", "pauses its clients",
                               "pauses the next to enter"};
    const std::uint64_t what = random_.chance(0.5) ? 0 : random_.between(1, 3);
    give(sim_, host, what == 0 ? Stall::pause : static_cast<Stall>(what), words.at(what));
    if (what == 0) sim_.pause(host, span);
    sim_.later(span, host, [this, host] { give(sim_, host, Stall::none, "resumes"); });
  });
}

// As a virtual machine is paused.
void Nemesis::freeze(NodeId host, Ticks span) {
  note_cut_off(span);
  sim_.later(0, host, [this, host, span] {
    give(sim_, host, Host::Freeze{static_cast<Span>(span * sim_.layout().machine_ticks)}, "freezes");
    sim_.pause(host, span);
  });
}

void Nemesis::partition(Ticks span) {
  const bool one_way = random_.chance(0.3);
  const bool noticed = !one_way && random_.chance(0.5);
  const auto sever = [&](NodeId a, NodeId b) {
    if (b >= peers_of(a) || (keeps_twins_apart(a) && keeps_twins_apart(b))) return;
    note_cut_off(span);
    sim_.block(a, b, span);
    if (!one_way) sim_.block(b, a, span);
    if (!noticed) return;
    sim_.disconnect(a, b, 1);
    sim_.later(span, no_node, [this, a, b] { connect(a, b); });
  };
  if (random_.chance(0.4)) {
    const NodeId a = some_host();
    return sever(a, some_host());
  }
  const std::uint64_t side = random_.next();
  const auto inside = [&](NodeId host) { return (side >> (host % 64) & 1U) != 0; };
  for (NodeId member = 0; member < plan_.listeners; ++member) {
    for (NodeId host = member + 1; host < sim_.size(); ++host) {
      if (inside(host) != inside(member)) inside(host) ? sever(host, member) : sever(member, host);
    }
  }
}

}  // namespace tacet::lease
