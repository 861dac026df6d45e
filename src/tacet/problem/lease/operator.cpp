// What an operator does to a simulated cluster. One such thing comes at a time, among any number of other
// faults, since the lock promises nothing once more than a minority has lost its state.

#include "tacet/problem/lease/nemesis.hpp"

namespace tacet::lease {

using Kind = sim::LeaseFaultKind;

Membership Nemesis::newest() const {
  Membership newest = Membership::unformed(plan_.peers);
  for (NodeId host = 0; host < plan_.listeners; ++host) {
    const Membership& known =
        at(host).node() != nullptr ? at(host).node()->membership() : at(host).disk().membership;
    if (!known.formed() || std::ranges::count(lost_clusters_, known.cluster) > 0) continue;
    if (!newest.formed() || known.version > newest.version) newest = known;
  }
  return newest;
}

std::vector<NodeId> Nemesis::hosts_in(const Membership& membership, bool seated) const {
  std::vector<NodeId> hosts;
  for (NodeId host = 0; host < plan_.listeners; ++host) {
    if ((membership.seat_at(at(host).address()) != nobody) == seated) hosts.push_back(host);
  }
  return hosts;
}

std::string Nemesis::twins_address(const Membership& membership) const {
  std::set<std::string> seen;
  for (const NodeId host : hosts_in(membership, true)) {
    if (!seen.insert(at(host).address()).second) return at(host).address();
  }
  return {};
}

// To a member that cannot reach the others, or has restarted, a clone looks like the original. So while there
// are twins, the other members stay up and in touch.
bool Nemesis::keeps_twins_apart(NodeId host) const {
  const Membership membership = newest();
  const std::string twins = twins_address(membership);
  return !twins.empty() && at(host).address() != twins && membership.seat_at(at(host).address()) != nobody;
}

bool Nemesis::settled() const {
  const Membership membership = newest();
  const std::vector<NodeId> members = hosts_in(membership, true);
  return members.size() == membership.seats.size() && std::ranges::all_of(members, [&](NodeId host) {
           const Node* node = at(host).node();
           return node != nullptr && node->phase() == Phase::voting && node->membership() == membership;
         });
}

void Nemesis::disturb_cluster(Kind kind) {
  // A change is under way until each member that has accepted it knows the outcome.
  const auto undecided = [&](NodeId host) { return at(host).writing() || at(host).disk().acceptor.value; };
  const Membership membership = newest();
  std::vector<NodeId> members = hosts_in(membership, true);
  if (sim_.now() < busy_until_ || !settled() ||
      (kind != Kind::changes && std::ranges::any_of(members, undecided)))
    return;
  ++injected_;
  random_.shuffle(members);
  if (kind == Kind::twins) add_twin(membership);
  if (kind == Kind::changes) order_change(membership);
  if (kind == Kind::rebuilds) rebuild(membership);
  if (kind != Kind::wipes && kind != Kind::restores) return;
  // Of two members, either may still be wiped.
  const std::size_t most =
      std::max((members.size() - 1) / 2, kind == Kind::wipes && members.size() == 2 ? 1 : std::size_t{0});
  members.resize(most == 0 ? 0 : random_.between(1, most));
  for (const NodeId host : members) {
    const std::optional<Stored> snapshot = kind == Kind::restores ? disks_[host].snapshot : Stored{};
    restart(host);
    if (snapshot)
      set_up(host, at(host).address(), *snapshot, kind == Kind::restores ? "is restored" : "is wiped");
  }
}

void Nemesis::set_up(NodeId host, const std::string& address, const Stored& disk, std::string_view text) {
  // The operator may not have brought --peers up to date. A lone founder that is cut off is a stated limit.
  const bool as_founded = plan_.peers.size() > 1 && std::ranges::count(plan_.peers, address) > 0 &&
                          newest().seat_at(address) != nobody && random_.chance(0.5);
  const Host::Configure configure{address, as_founded ? plan_.peers : addresses_in(newest())};
  const Host::Restore restore{disk};
  restart(host);
  if (address != at(host).address() || disk.voter.identity != at(host).disk().voter.identity)
    disks_[host].snapshot.reset();
  disks_[host].old = disk.voter.joined;
  give(sim_, host, configure, "");
  give(sim_, host, restore, text);
}

void Nemesis::add_twin(const Membership& membership) {
  const std::vector<NodeId> members = hosts_in(membership, true);
  const std::vector<NodeId> spares = hosts_in(membership, false);
  // The twin of a lone member meets nobody who could refuse it.
  if (spares.empty() || members.size() == 1 || sim_.now() < cut_off_until_) return;
  const Host& original = at(members[random_.below(members.size())]);
  const bool empty = random_.chance(0.3);
  set_up(spares[random_.below(spares.size())], original.address(), empty ? Stored{} : original.disk(),
         empty ? "becomes an empty twin" : "becomes a clone");
  busy_until_ = sim_.now() + random_.below(6 * plan_.lease);
}

// Up to three operators race.
void Nemesis::order_change(const Membership& membership) {
  busy_until_ = sim_.now() + (6 * plan_.lease);
  for (std::uint64_t left = random_.between(1, 3); left > 0; --left) {
    const std::string address = at(static_cast<NodeId>(random_.below(plan_.listeners))).address();
    const bool adds = membership.seat_at(address) == nobody;
    const NodeId host = some_host();
    sim_.later(random_.chance(0.5) ? 0 : some_time() / 4, host, [this, host, adds, address] {
      give(sim_, host, local::Order{adds ? local::Order::Verb::add : local::Order::Verb::remove, address},
           (adds ? "is told to add " : "is told to remove ") + address);
    });
  }
}

void Nemesis::rebuild(const Membership& membership) {
  plan_.peers = addresses_in(membership);
  lost_clusters_.push_back(membership.cluster);
  plan_.forget_holds();
  for (const NodeId host : hosts_in(membership, true))
    set_up(host, at(host).address(), {}, "comes back empty");
}

// A member on an old disk that is still recovering after half a lease may never hear of a hold that it has
// missed.
void Nemesis::excuse_old_disks() {
  for (NodeId host = 0; host < plan_.listeners; ++host) {
    Disk& disk = disks_[host];
    const bool recovering = at(host).node() != nullptr && at(host).node()->phase() == Phase::recovering;
    if (std::exchange(disk.recovering, recovering) && recovering && disk.old) plan_.forget_holds();
  }
}

// After a rebuild, a host that was no longer a member may have old state, and others wait for its cluster.
void Nemesis::clear_ruins() {
  for (NodeId host = 0; host < plan_.listeners; ++host) {
    const Node* node = at(host).node();
    if (node != nullptr && std::ranges::count(lost_clusters_, node->membership().cluster) > 0)
      set_up(host, at(host).address(), {}, "is wiped");
  }
}

// Wipes what is refused for good, gives a twin an address of its own, and tells others where the members are.
void Nemesis::tidy() {
  const Membership membership = newest();
  sim_.later(plan_.lease / 2, no_node, [this] { tidy(); });
  excuse_old_disks();
  if (sim_.now() < busy_until_) return;
  if (!membership.formed()) return clear_ruins();
  const std::string twins = twins_address(membership);
  for (NodeId host = 0; host < sim_.size(); ++host) {
    const Node* node = at(host).node();
    if (node == nullptr) continue;
    const std::string address = at(host).address();
    if (address == twins && node->phase() == Phase::refused)
      return set_up(host, "spare" + std::to_string(sim_.now()), {}, "is retired");
    const bool estranged =
        at(host).disk().membership.formed() && node->membership().cluster != membership.cluster;
    if (estranged || node->refusal() == Verdict::replaced) set_up(host, address, {}, "is wiped");
    const std::vector<std::string> known = node->addresses();
    if (node->membership() != membership &&
        std::ranges::find_first_of(known, addresses_in(membership)) == known.end() &&
        membership.seat_at(address) == nobody)
      set_up(host, address, {}, "is told the members");
  }
}

}  // namespace tacet::lease
