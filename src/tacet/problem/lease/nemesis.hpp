#pragma once

#include <set>

#include "tacet/base/detail/random.hpp"
#include "tacet/problem/lease/faults.hpp"
#include "tacet/problem/lease/host.hpp"
#include "tacet/sim/simulation.hpp"

namespace tacet::lease {

inline void give(sim::Simulation& simulation, NodeId host, const Host::Input& input, std::string_view text) {
  simulation.step(host, Event::given(input), text);
}

// Starts the agents of a simulation, works their disks, and strikes at random until it is told to stop. A
// fault of a host or of the network ends by itself within two leases. Those of the cluster are an operator's
// doing, who also tidies up after them.
class Nemesis {
 public:
  struct Plan {
    // The first hosts have addresses, and the first of those are the members.
    NodeId listeners = 0;
    std::vector<std::string> peers;
    Ticks lease = 0;
    sim::LeaseFaults faults;
    std::function<void(NodeId)> kill_clients;
    // The minimum holds so far are past a stated limit.
    std::function<void()> forget_holds;
  };

  Nemesis(sim::Simulation& simulation, Plan plan, Random& random);

  void start();
  void stop();
  bool active() const { return active_; }
  std::uint64_t injected() const { return injected_; }
  void write_soon(NodeId host);
  // A real link that loses a message breaks. Only greetings and handovers rely on that.
  void lost(const sim::Pending& message);
  // Whether each seat of the newest membership has one process, which votes.
  bool settled() const;

 private:
  struct Disk {
    // The run of the agent that writes to it, or 0.
    std::uint64_t run = 0;
    Ticks stalled_until = 0;
    std::optional<Stored> snapshot;
    // It is a snapshot or a copy. The last look found its agent recovering.
    bool old = false;
    bool recovering = false;
  };

  void strike();
  Ticks some_time() { return random_.below((2 * plan_.lease) >> (random_.below(4) * 2)); }
  NodeId some_host() { return static_cast<NodeId>(random_.below(sim_.size())); }
  NodeId peers_of(NodeId host) const { return host < plan_.listeners ? sim_.size() : plan_.listeners; }
  const Host& at(NodeId host) const { return sim_.machine<Host>(host); }
  void start_agent(NodeId host);
  void connect(NodeId a, NodeId b);
  void reconnect(NodeId a, NodeId b);
  // Stops the agent, if it runs, and starts it again later.
  void restart(NodeId host);
  void pause(NodeId host, Ticks span);
  void freeze(NodeId host, Ticks span);
  void partition(Ticks span);
  void note_cut_off(Ticks span) { cut_off_until_ = std::max(cut_off_until_, sim_.now() + span); }

  // operator.cpp
  void disturb_cluster(sim::LeaseFaultKind kind);
  // Unformed if there is none.
  Membership newest() const;
  std::vector<NodeId> hosts_in(const Membership& membership, bool seated) const;
  // Empty if no seat has two hosts.
  std::string twins_address(const Membership& membership) const;
  bool keeps_twins_apart(NodeId host) const;
  void set_up(NodeId host, const std::string& address, const Stored& disk, std::string_view text);
  void add_twin(const Membership& membership);
  void order_change(const Membership& membership);
  void rebuild(const Membership& membership);
  void excuse_old_disks();
  void clear_ruins();
  void tidy();

  sim::Simulation& sim_;
  Plan plan_;
  Random& random_;
  Ticks longest_gap_;
  bool active_;
  std::vector<Disk> disks_;
  std::set<std::pair<NodeId, NodeId>> breaking_;
  // The newest membership is of no cluster that has been rebuilt.
  std::vector<std::uint64_t> lost_clusters_;
  // No other fault of the cluster comes, nor does a twin go, before this.
  Ticks busy_until_ = 0;
  Ticks cut_off_until_ = 0;
  std::uint64_t injected_ = 0;
};

}  // namespace tacet::lease
