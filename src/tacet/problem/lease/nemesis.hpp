#pragma once

#include "tacet/base/detail/random.hpp"
#include "tacet/problem/lease/faults.hpp"
#include "tacet/problem/lease/host.hpp"
#include "tacet/sim/simulation.hpp"

namespace tacet::lease {

inline void give(sim::Simulation& simulation, NodeId host, const Host::Input& input, std::string_view text) {
  simulation.step(host, Event::given(input), text);
}

// Starts the agents of a simulation, works their disks, and strikes at random until it is told to stop. Each
// fault ends by itself within two leases.
class Nemesis {
 public:
  Nemesis(sim::Simulation& simulation, NodeId members, Ticks lease, sim::LeaseFaults faults, Random& random,
          std::function<void(NodeId)> kill_clients);

  void start();
  void stop();
  bool active() const { return active_; }
  std::uint64_t injected() const { return injected_; }
  void write_soon(NodeId host);

 private:
  struct Disk {
    // The run of the agent that writes to it, or 0.
    std::uint64_t run = 0;
    Ticks stalled_until = 0;
  };

  void strike();
  Ticks some_time() { return random_.below((2 * lease_) >> (random_.below(4) * 2)); }
  NodeId some_host() { return static_cast<NodeId>(random_.below(sim_.size())); }
  NodeId peers_of(NodeId host) const { return host < members_ ? sim_.size() : members_; }
  void start_agent(NodeId host);
  void connect(NodeId a, NodeId b);
  void restart(NodeId host, bool wipe);
  void pause(NodeId host, Ticks span);
  void partition(Ticks span);
  bool may_wipe(NodeId host);

  sim::Simulation& sim_;
  NodeId members_;
  Ticks lease_;
  sim::LeaseFaults faults_;
  Random& random_;
  std::function<void(NodeId)> kill_clients_;
  Ticks longest_gap_;
  bool active_;
  std::vector<Disk> disks_;
  std::vector<NodeId> wiped_;
  std::uint64_t injected_ = 0;
};

}  // namespace tacet::lease
