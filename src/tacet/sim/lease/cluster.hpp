#pragma once

// Simulated hosts for `leased-majority`: each has the real machine, a clock of its own and a disk.

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tacet/base/random.hpp"
#include "tacet/model/trace.hpp"
#include "tacet/protocol/lease/leased_majority.hpp"
#include "tacet/sim/detail/delay.hpp"
#include "tacet/sim/detail/event_queue.hpp"
#include "tacet/sim/fifo_links.hpp"

namespace tacet::sim {

class LeaseCluster {
 public:
  // A machine's clock counts this much for each tick of true time, plus its drift.
  static constexpr lease::Span tick_span = 1000;
  using Tallies = std::array<std::uint64_t, std::variant_size_v<lease::Message>>;

  struct Setup {
    // `self` and `run` are filled in for each agent. Hosts from `members` up only ask.
    lease::Config config;
    NodeId hosts = 3;
    Delay delay{};
    bool fifo = true;
    // If not set, the members start as a cluster that was formed and then stopped in good order.
    bool fresh = false;
    // Each clock runs fast by up to this much.
    std::int64_t drift_ppm = 0;
  };

  // The chance that a message is lost, and that it is held back or comes twice, up to `longest` late.
  struct Noise {
    double loss = 0;
    double lateness = 0;
    Ticks longest = 1;
  };

  // Neither may call the cluster's agents: use `later`.
  std::function<void(NodeId, const lease::Notice&)> on_event;
  std::function<void(NodeId)> on_start;
  Noise noise;

  // Starts every agent.
  LeaseCluster(const Setup& setup, Random& random, model::Trace* trace = nullptr);

  // Handles the next event. Returns false if there is none.
  bool step();
  void run_for(Ticks span);
  Ticks now() const { return queue_.now(); }
  // An action on a host waits while the host is paused. `no_node` stands for the outside world.
  void later(Ticks delay, NodeId host, std::function<void()> action);

  // Null while it is down.
  const lease::LeasedMajority* agent(NodeId host) const;
  lease::Time clock(NodeId host) const;
  // The true time, in the machines' units, at which the host's clock shows `reading`.
  lease::Time true_time(NodeId host, lease::Time reading) const;
  bool has_joined(NodeId host) const { return hosts_[host].disk.joined; }
  const Tallies& tallies() const { return tallies_; }

  // These three need the agent to be up. An outcome may be reported before the call returns.
  lease::RequestId acquire(NodeId host, lease::Ask ask);
  void release(NodeId host, lease::RequestId id);
  void adopt(NodeId host, const lease::Ticket& ticket);

  // The others hear of it after `unnoticed`, or when it is back. A write under way may or may not be kept.
  void crash(NodeId host, Ticks unnoticed = 0);
  void stop(NodeId host);
  void wipe(NodeId host) { hosts_[host].disk = {}; }
  void start(NodeId host);
  void pause(NodeId host, Ticks span);
  void stall_disk(NodeId host, Ticks span);
  // Drops what `from` sends to `to`, and tells neither.
  void block(NodeId from, NodeId to, Ticks span);
  // Breaks a link, and makes it again after `span`.
  void reset_link(NodeId a, NodeId b, Ticks span);

 private:
  struct Link {
    // The connection that this end believes to be open, or 0.
    std::uint64_t connection = 0;
    Ticks blocked_until = 0;
  };

  struct Host {
    std::optional<lease::LeasedMajority> agent;
    std::uint64_t run = 0;
    lease::Time clock_offset = 0;
    std::int64_t drift_ppm = 0;
    lease::Stored disk;
    std::optional<lease::Stored> writing;
    Ticks disk_stalled_until = 0;
    Ticks paused_until = 0;
    std::optional<Ticks> alarm;
    std::vector<Link> links;
  };

  struct Delivery {
    NodeId from = 0;
    std::uint64_t connection = 0;
    model::Trace::MessageId traced = 0;
    lease::Message message;
  };
  struct Alarm {};
  struct Event {
    NodeId host = 0;
    std::variant<Alarm, Delivery, std::function<void()>> what;
  };

  void deliver(NodeId host, const Delivery& delivery);
  void ring(NodeId host);
  void connect(NodeId a, NodeId b);
  void set_link(NodeId host, NodeId peer, std::uint64_t connection);
  void go_down(NodeId host, Ticks unnoticed);
  void begin(NodeId host, const char* what);
  void carry_out(NodeId host);
  void transmit(NodeId from, lease::Out::Outgoing& send);
  void write_soon(NodeId host);
  model::Trace::View view_of(NodeId host) const;

  Setup setup_;
  Random& random_;
  model::Trace* trace_;
  std::vector<Host> hosts_;
  EventQueue<Event> queue_;
  FifoLinks order_;
  lease::Out out_;
  std::uint64_t connections_ = 0;
  Tallies tallies_{};
};

}  // namespace tacet::sim
