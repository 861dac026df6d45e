#pragma once

// The part of a Simulation that the hot loop reads. nodes.hpp, which is compiled for each machine, needs no
// more.

#include <array>
#include <cstring>
#include <functional>
#include <memory>

#include "tacet/machine/detail/any_machine.hpp"
#include "tacet/sim/detail/event_queue.hpp"

namespace tacet::sim {

// Something on its way to a node. It has the same layout for every machine.
struct Pending {
  // A parcel is a message of the workload's own, and a chore is an event of its own.
  enum class Kind : std::uint8_t { message, parcel, timer, chore, action, cancelled };
  static constexpr std::size_t payload_size = 32;

  NodeId to;
  Kind kind;
  // A message's index among its machine's kinds, a timer's id, or the workload's name for a chore.
  std::uint8_t label;
  // Which of the connections between its two nodes carries a message.
  std::uint16_t connection;
  // For an event that does not travel: its node, or `no_node` if it has none and `to` means nothing.
  NodeId from;
  // A message's number in the trace, or a timer's generation.
  std::uint32_t number;
  alignas(8) std::array<std::byte, payload_size> payload;

  bool travels() const { return kind <= Kind::parcel; }
  template <class Plain>
  Plain read() const {
    Plain value;
    std::memcpy(static_cast<void*>(&value), payload.data(), sizeof value);
    return value;
  }
  void write(const auto& value) { std::memcpy(payload.data(), &value, sizeof value); }
};

// The machines of all the nodes. A step also carries out its effects.
class Nodes {
 public:
  virtual ~Nodes() = default;

  // New machines for the nodes from `first` up to `last`, which replace any that they had.
  virtual void make(NodeId first, NodeId last) = 0;
  virtual void step(NodeId node, const Event& event) = 0;
  virtual void give(NodeId node, AnyRef input, bool always_hear) = 0;
  virtual void give_to_unwatched(AnyRef input) = 0;
  virtual void deliver(const Pending& message) = 0;
  // Takes events for as long as they need nothing but deliver(), which nearly all do, and returns the first
  // that needs more. Null when the run is over.
  virtual const Pending* deliver_while_routine() = 0;

  // Makes a copy of a Pending own its message, and frees the message of one that will not arrive.
  virtual void duplicate(Pending& copy) = 0;
  virtual void discard(const Pending& message) = 0;
  virtual wire::Bytes encode(const Pending& message) const = 0;

  virtual AnyRef machine(NodeId node) const = 0;
  // Refers to its Status until the next call, or to the AnyMachine that can be asked for it.
  virtual AnyRef status(NodeId node) = 0;
  virtual Variables variables(NodeId node) const = 0;
};

class Core {
 public:
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;

  Ticks now() const { return queue_.now(); }

  // It is valid until the next call.
  [[gnu::always_inline]] const Site& site(NodeId node) {
    site_.self = node;
    if (heads_ != nullptr) site_.neighbours = {heads_ + first_arcs_[node], heads_ + first_arcs_[node + 1]};
    if (quorums_ != nullptr) site_.quorum = quorums_[node];
    if (site_changes_) [[unlikely]] {
      update(site_);
    }
    return site_;
  }

 protected:
  template <class M>
  friend class NodesOf;

  // Why a node's messages are not routine.
  enum Mark : std::uint8_t { watched = 1, down = 2, paused = 4, relinked = 8 };
  // An array with an element for each node.
  struct Column {
    const char* first = nullptr;
    std::size_t stride = 0;
  };
  // The handler that is running, for the report if it throws or crashes.
  struct Acting {
    // With Event::Kind::start, the label of a machine that is being made.
    static constexpr std::uint8_t constructor = 1;

    NodeId node = no_node;
    Event::Kind kind = Event::Kind::start;
    std::uint8_t label = 0;
  };

  Core() = default;
  ~Core() = default;

  // The next event, which is valid until another is scheduled. Null when the run is over.
  [[gnu::always_inline]] const Pending* next() {
    if (patience_ == 0) return nullptr;
    --patience_;
    return queue_.empty() ? next_unqueued() : &queue_.take();
  }

  // The caller fills in the label and the payload.
  [[gnu::always_inline]] Pending& send(Pending::Kind kind, NodeId from, NodeId to) {
    if (!direct_) [[unlikely]] {
      return send_indirectly(kind, from, to);
    }
    return address(queue_.place(now() + next_delay()), kind, from, to);
  }
  [[gnu::always_inline]] static Pending& address(Pending& event, Pending::Kind kind, NodeId from, NodeId to) {
    event.to = to;
    event.kind = kind;
    event.connection = 0;
    event.from = from;
    return event;
  }

  // Delays are drawn in batches, so that a send need not wait for the generator.
  [[gnu::always_inline]] Ticks next_delay() {
    if (undrawn_ == 0) [[unlikely]] {
      draw_delays();
    }
    return delays_[--undrawn_];
  }

  // Brings what is known of the nodes of the next events into the cache, and returns one of them.
  [[gnu::always_inline]] const Pending* fetch_ahead() const {
    const Pending* later = queue_.upcoming(10);
    if (later == nullptr) return nullptr;
    __builtin_prefetch(&marks_[later->to]);
    for (const Column& column : columns_) __builtin_prefetch(column.first + (later->to * column.stride));
    if (heads_ != nullptr) {
      __builtin_prefetch(first_arcs_ + later->to);
      // The neighbours can be fetched only once the index to them has come.
      __builtin_prefetch(heads_ + first_arcs_[queue_.upcoming(4)->to]);
    }
    return later;
  }

  virtual void update(Site& site) = 0;
  virtual const Pending* next_unqueued() = 0;
  virtual Pending& send_indirectly(Pending::Kind kind, NodeId from, NodeId to) = 0;
  virtual void draw_delays() = 0;
  virtual void check_route(NodeId from, NodeId to) const = 0;
  // Returns the message's number in the trace. One to `no_node` has taken effect at its sender.
  virtual std::uint32_t record_send(NodeId to, std::size_t kind, std::string text) = 0;
  // Carries out what a step did besides sending.
  virtual void react(NodeId node, std::span<const std::string_view> notes,
                     std::span<const TimerChange> timers, AnyRef outputs) = 0;
  virtual void store(NodeId node, wire::Bytes state) = 0;

  EventQueue<Pending> queue_;
  // Events to go before the run is given up.
  std::uint64_t patience_ = ~std::uint64_t{0};
  std::vector<std::uint8_t> marks_;
  std::vector<std::uint64_t> sent_;
  Acting acting_;
  Site site_;
  // The graph's arrays, if sites list neighbours and no link has changed.
  const std::uint32_t* first_arcs_ = nullptr;
  const NodeId* heads_ = nullptr;
  const std::vector<NodeId>* quorums_ = nullptr;
  std::array<Column, 2> columns_;
  // A message to a node below this, other than its sender, is neither checked nor recorded.
  NodeId unchecked_below_ = 0;
  OwnMessages own_messages_ = OwnMessages::at_once;
  bool site_changes_ = false;
  // A message takes one delay, whatever else is in flight.
  bool direct_ = true;
  bool recording_ = false;
  std::size_t undrawn_ = 0;
  std::array<std::uint32_t, 128> delays_{};
};

using Tally = std::vector<std::pair<std::string_view, std::uint64_t>>;

// An algorithm in the form that the simulator takes. nodes.hpp makes one.
struct Protocol {
  Info info;
  const MachineType* type = nullptr;
  std::function<std::unique_ptr<Nodes>(Core&)> populate;
  // It is ours, so in a large network nobody checks that it keeps to its links.
  bool trusted = false;
};

}  // namespace tacet::sim
