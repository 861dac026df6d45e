#pragma once

// What stands between the simulator, which is compiled once, and the state machines of any one algorithm.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tacet/base/detail/describe.hpp"
#include "tacet/protocol/termination/contract.hpp"
#include "tacet/sim/termination/transit.hpp"

namespace tacet::sim::detection {

// What a step did besides sending.
struct Signals {
  bool wave_begun = false;
  bool wave_won = false;
  bool announced = false;
  bool timer_cancelled = false;
  std::optional<Ticks> timer;
  std::span<const std::string_view> notes;
  const termination::Findings* findings = nullptr;
};

struct NodeFlags {
  bool active : 1 = false;
  bool initiator : 1 = false;
  // An initiator whose next start is put off until an event.
  bool resting : 1 = false;
  bool informed : 1 = false;
  bool cut_off : 1 = false;
  bool gone : 1 = false;
  bool inbox_filled : 1 = false;
};

// The simulator, as the machines' adapter sees it.
class Host {
 public:
  virtual ~Host() = default;
  virtual void react(NodeId node, const Signals& signals) = 0;
  // Returns the message's number in the trace.
  virtual std::uint32_t record_send(NodeId to, std::string_view kind, std::string text) = 0;

  const Network& network() const { return network_; }
  Transit& transit() { return transit_; }
  bool recording() const { return recording_; }
  NodeFlags flags(NodeId node) const { return nodes_[node]; }

  // Brings what the simulator knows of a node into the cache.
  [[gnu::always_inline]] void fetch(NodeId node) const {
    __builtin_prefetch(&nodes_[node]);
    network_.fetch_index(node);
    if (!work_.empty()) __builtin_prefetch(&work_[node]);
  }

  // The next event, which is valid until another is scheduled. Null when the run is over.
  [[gnu::always_inline]] const Event* next_event() {
    if (patience_ == 0 || transit_.queue().empty()) return nullptr;
    --patience_;
    return &transit_.queue().take();
  }

 protected:
  Host(const graph::Graph& graph, const TerminationSetup& setup, const Routes* routes, Random ids,
       Random delays)
      : network_(graph, setup.random_ids, ids),
        transit_(setup, network_, routes, delays),
        nodes_(graph.node_count()) {}

  Network network_;
  Transit transit_;
  std::vector<NodeFlags> nodes_;
  std::span<const std::uint64_t> work_;
  bool recording_ = false;
  // Events to go before the run is given up. There is no limit while work remains, and none are left after a
  // failure.
  std::uint64_t patience_ = ~std::uint64_t{0};
};

struct MessageCount {
  std::string_view kind;
  bool announcement = false;
  std::uint64_t sent = 0;
};

// A call on a machine that carries no message.
enum class Call : std::uint8_t { idle, start, timer, link_up, link_down, control_lost, basic_lost };

// The machines of every node in one trial. Each call also carries out the machine's effects.
class Detectors {
 public:
  virtual ~Detectors() = default;

  // Makes a machine for each node of the network that has none yet.
  virtual void add_nodes() = 0;
  // Calls idle() on every node that is not active.
  virtual void idle_the_passive() = 0;
  // Takes events for as long as they need nothing but deliver(), which nearly all do, and returns the first
  // that needs more. Null when the run is over.
  virtual const Event* deliver_while_routine() = 0;
  virtual void deliver(const Event& message) = 0;
  virtual void call(NodeId node, Call call, NodeId peer = no_node) = 0;
  // Puts the machine's tag into the basic message, and reads it there.
  virtual void sent(Event& basic) = 0;
  virtual void received(const Event& basic) = 0;
  virtual void wait_for(NodeId node, std::span<const NodeId> peers) = 0;

  virtual bool may_start(NodeId node) const = 0;
  virtual termination::WaveView wave(NodeId node) const = 0;
  virtual std::uint64_t count_engaged() const = 0;
  virtual Variables variables(NodeId node) const = 0;
  virtual std::string describe_tag(const Event& basic) const = 0;
  virtual std::span<const MessageCount> counts() const = 0;
};

}  // namespace tacet::sim::detection

namespace tacet::sim {

// One algorithm that the simulator can run. machines.hpp makes it from a termination::Algorithm.
struct TerminationAlgorithm {
  termination::Info info;
  bool waits_for = false;
  bool takes_snapshots = false;
  std::function<std::unique_ptr<detection::Detectors>(detection::Host&)> make;
};

}  // namespace tacet::sim
