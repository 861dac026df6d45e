#include "tacet/sim/lease/nemesis.hpp"

#include <array>
#include <utility>

namespace tacet::sim {

using Kind = LeaseFaultKind;

LeaseNemesis::LeaseNemesis(LeaseCluster& cluster, const LeaseCluster::Setup& setup, LeaseFaults faults,
                           Random& random, std::function<void(NodeId, bool)> on_down)
    : cluster_(cluster),
      faults_(faults),
      random_(random),
      on_down_(std::move(on_down)),
      hosts_(setup.hosts),
      members_(setup.config.members),
      lease_(setup.config.usual_lease / LeaseCluster::tick_span),
      longest_gap_((2 * lease_) >> random.below(3)) {
  if (!faults.any()) return;
  if (faults.has(Kind::loss))
    cluster.noise = {random.fraction() * 0.2, random.fraction() * 0.1, some_time() + 1};
  cluster.later(random.below(longest_gap_), no_node, [this] { strike(); });
}

void LeaseNemesis::stop() {
  stopped_ = true;
  cluster_.noise = {};
}

void LeaseNemesis::strike() {
  if (stopped_) return;
  // Faults often come in bursts, as in a rolling restart.
  cluster_.later(random_.below(random_.chance(0.3) ? lease_ / 8 : longest_gap_), no_node,
                 [this] { strike(); });
  constexpr std::array kinds{Kind::crashes,    Kind::crashes, Kind::wipes,
                             Kind::partitions, Kind::pauses,  Kind::disks};
  const Kind kind = kinds.at(random_.below(kinds.size()));
  if (!faults_.has(kind)) return;
  ++injected_;
  if (kind == Kind::partitions) {
    partition();
  } else if (const NodeId host = some_host(); kind == Kind::pauses) {
    cluster_.pause(host, some_time());
  } else if (kind == Kind::disks) {
    cluster_.stall_disk(host, some_time());
  } else {
    restart(host, kind == Kind::wipes);
  }
}

// From a moment to two leases, with each order of magnitude about as likely.
Ticks LeaseNemesis::some_time() { return random_.below((2 * lease_) >> (random_.below(4) * 2)); }

void LeaseNemesis::restart(NodeId host, bool wipe) {
  if (cluster_.agent(host) == nullptr) return;
  const bool orderly = random_.chance(0.3);
  on_down_(host, !orderly && random_.chance(0.3));
  orderly ? cluster_.stop(host) : cluster_.crash(host, some_time());
  if (wipe && may_wipe(host)) cluster_.wipe(host);
  cluster_.later(some_time(), no_node, [this, host] { cluster_.start(host); });
}

void LeaseNemesis::partition() {
  const Ticks span = some_time();
  const bool one_way = random_.chance(0.3);
  const bool noticed = !one_way && random_.chance(0.5);
  const auto sever = [&](NodeId a, NodeId b) {
    cluster_.block(a, b, span);
    if (!one_way) cluster_.block(b, a, span);
    if (noticed) cluster_.reset_link(a, b, span);
  };
  if (random_.chance(0.4)) {
    const NodeId a = some_host();
    sever(a, some_host());
    return;
  }
  const std::uint64_t side = random_.next();
  const auto inside = [&](NodeId host) { return (side >> (host % 64) & 1U) != 0; };
  for (NodeId member = 0; member < members_; ++member) {
    for (NodeId host = member + 1; host < hosts_; ++host) {
      if (inside(host) != inside(member)) inside(host) ? sever(host, member) : sever(member, host);
    }
  }
}

// The protocol promises nothing once more than a minority has lost its state.
bool LeaseNemesis::may_wipe(NodeId host) {
  std::erase_if(wiped_, [&](NodeId member) { return member == host || cluster_.has_joined(member); });
  if (host >= members_ || wiped_.size() >= (members_ - 1) / 2) return false;
  wiped_.push_back(host);
  return true;
}

}  // namespace tacet::sim
