#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "tacet/sim/lease/cluster.hpp"
#include "tacet/sim/lease/faults.hpp"

namespace tacet::sim {

// Injects faults at random until told to stop. Each one ends by itself within two leases.
class LeaseNemesis {
 public:
  // `on_down` is told of each agent that goes down, and whether its host's other processes die with it.
  LeaseNemesis(LeaseCluster& cluster, const LeaseCluster::Setup& setup, LeaseFaults faults, Random& random,
               std::function<void(NodeId, bool)> on_down);

  void stop();
  std::uint64_t injected() const { return injected_; }

 private:
  void strike();
  Ticks some_time();
  NodeId some_host() { return static_cast<NodeId>(random_.below(hosts_)); }
  void restart(NodeId host, bool wipe);
  void partition();
  bool may_wipe(NodeId host);

  LeaseCluster& cluster_;
  LeaseFaults faults_;
  Random& random_;
  std::function<void(NodeId, bool)> on_down_;
  NodeId hosts_;
  NodeId members_;
  Ticks lease_;
  Ticks longest_gap_;
  std::vector<NodeId> wiped_;
  std::uint64_t injected_ = 0;
  bool stopped_ = false;
};

}  // namespace tacet::sim
