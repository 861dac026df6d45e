#include "tacet/problem/lease/nemesis.hpp"

namespace tacet::lease {

using Kind = sim::LeaseFaultKind;
using Stall = Host::Stall;

Nemesis::Nemesis(sim::Simulation& simulation, NodeId members, Ticks lease, sim::LeaseFaults faults,
                 Random& random, std::function<void(NodeId)> kill_clients)
    : sim_(simulation),
      members_(members),
      lease_(lease),
      faults_(faults),
      random_(random),
      kill_clients_(std::move(kill_clients)),
      longest_gap_((2 * lease) >> random.below(3)),
      active_(faults.any()),
      disks_(simulation.size()) {}

void Nemesis::start() {
  for (NodeId host = 0; host < sim_.size(); ++host) start_agent(host);
  // A simulation's links are up from the first, and an agent's are not.
  for (NodeId host = 0; host < sim_.size(); ++host) {
    for (NodeId peer = 0; peer < peers_of(host); ++peer) {
      if (peer != host) sim_.step(host, {.kind = Event::Kind::link_up, .peer = peer}, "a link comes up");
    }
  }
  if (faults_.has(Kind::loss))
    sim_.noise = {random_.fraction() * 0.2, random_.fraction() * 0.1, some_time() + 1};
  if (active_) sim_.later(random_.below(longest_gap_), no_node, [this] { strike(); });
}

void Nemesis::stop() {
  active_ = false;
  sim_.noise = {};
}

void Nemesis::write_soon(NodeId host) {
  const Ticks stalled = std::max(disks_[host].stalled_until, sim_.now()) - sim_.now();
  sim_.later(stalled + sim_.layout().delay.draw(random_), host, [this, host, run = disks_[host].run] {
    if (disks_[host].run == run) give(sim_, host, Host::Write{}, "a write reaches the disk");
  });
}

void Nemesis::strike() {
  if (!active_) return;
  // Faults often come in bursts, as in a rolling restart.
  sim_.later(random_.below(random_.chance(0.3) ? lease_ / 8 : longest_gap_), no_node, [this] { strike(); });
  constexpr std::array kinds{Kind::crashes,    Kind::crashes, Kind::wipes,
                             Kind::partitions, Kind::pauses,  Kind::disks};
  const Kind kind = kinds.at(random_.below(kinds.size()));
  if (!faults_.has(kind)) return;
  ++injected_;
  if (kind == Kind::partitions) {
    partition(some_time());
  } else if (const NodeId host = some_host(); kind == Kind::pauses) {
    pause(host, some_time());
  } else if (kind == Kind::disks) {
    disks_[host].stalled_until = sim_.now() + some_time();
  } else {
    restart(host, kind == Kind::wipes);
  }
}

void Nemesis::start_agent(NodeId host) {
  disks_[host].run = random_.between(1, std::uint64_t{1} << 48U);
  give(sim_, host, Host::Start{disks_[host].run}, "starts");
}

void Nemesis::connect(NodeId a, NodeId b) {
  if (disks_[a].run != 0 && disks_[b].run != 0) sim_.connect(a, b);
}

void Nemesis::restart(NodeId host, bool wipe) {
  if (std::exchange(disks_[host].run, 0) == 0) return;
  const bool orderly = random_.chance(0.3);
  orderly ? give(sim_, host, Stop{}, "stops") : give(sim_, host, Host::Crash{random_.chance(0.5)}, "crashes");
  if (!orderly && random_.chance(0.3)) kill_clients_(host);
  const Ticks unnoticed = orderly ? 2 * sim_.layout().delay.mean() : some_time() + 1;
  for (NodeId peer = 0; peer < peers_of(host); ++peer) sim_.disconnect(host, peer, unnoticed);
  if (wipe && may_wipe(host)) give(sim_, host, Host::Wipe{}, "is wiped");
  sim_.later(some_time(), no_node, [this, host] {
    start_agent(host);
    for (NodeId peer = 0; peer < peers_of(host); ++peer) connect(host, peer);
  });
}

// Of the whole host, or only of its clients or their sockets.
void Nemesis::pause(NodeId host, Ticks span) {
  sim_.later(0, host, [this, host, span] {
    constexpr std::array words{"pauses", "delays its socket", "pauses its clients",
                               "pauses the next to enter"};
    const std::uint64_t what = random_.chance(0.5) ? 0 : random_.between(1, 3);
    give(sim_, host, what == 0 ? Stall::pause : static_cast<Stall>(what), words.at(what));
    if (what == 0) sim_.pause(host, span);
    sim_.later(span, host, [this, host] { give(sim_, host, Stall::none, "resumes"); });
  });
}

void Nemesis::partition(Ticks span) {
  const bool one_way = random_.chance(0.3);
  const bool noticed = !one_way && random_.chance(0.5);
  const auto sever = [&](NodeId a, NodeId b) {
    if (b >= peers_of(a)) return;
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
  for (NodeId member = 0; member < members_; ++member) {
    for (NodeId host = member + 1; host < sim_.size(); ++host) {
      if (inside(host) != inside(member)) inside(host) ? sever(host, member) : sever(member, host);
    }
  }
}

// The protocol promises nothing once more than a minority has lost its state.
bool Nemesis::may_wipe(NodeId host) {
  std::erase_if(wiped_,
                [&](NodeId member) { return member == host || sim_.machine<Host>(member).disk().joined; });
  if (host >= members_ || wiped_.size() >= (members_ - 1) / 2) return false;
  wiped_.push_back(host);
  return true;
}

}  // namespace tacet::lease
