#pragma once

// The part of a Simulation that the hot loop reads. nodes.hpp, which is compiled for each machine, needs no
// more.

#include <algorithm>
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
  // The hot loop. It delivers the messages that need nothing more, which nearly all events are, and passes
  // the rest to Core::divert() for as long as that returns true.
  virtual void run() = 0;

  // Makes a copy of a Pending own its message, and frees the message of one that will not arrive.
  virtual void duplicate(Pending& copy) = 0;
  virtual void discard(const Pending& message) = 0;
  virtual wire::Bytes encode(const Pending& message) const = 0;

  // Refers to the machine, or to the AnyMachine that holds it.
  virtual AnyRef machine(NodeId node) const = 0;
  // Fills an array of the contract's Status. False for AnyMachines, which must each be asked.
  virtual bool read_status(NodeId first, NodeId count, const std::type_info& type, void* into) = 0;
  virtual Variables variables(NodeId node) const = 0;
};

// An order of events other than by time. It takes messages and chores; there are no timers, actions or
// faults.
class Scheduler {
 public:
  virtual ~Scheduler() = default;
  // Room for an event, which the caller fills in.
  virtual Pending& place(Pending::Kind kind, NodeId from, NodeId to) = 0;
  // Null if there is none.
  virtual const Pending* next() = 0;
  virtual double time() const = 0;
};

class Core {
 public:
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;

  Ticks now() const { return queue_.now(); }

  // What a handler does not read of it costs nothing, once both are inlined.
  [[gnu::always_inline]] Site site(NodeId node) const {
    Site site = site_;
    fill_in(site, node);
    if (site_changes_) [[unlikely]] {
      return changed_site(node);
    }
    return site;
  }

 protected:
  template <class M>
  friend class NodesOf;

  // Why a node's messages are not routine.
  enum Mark : std::uint8_t { watched = 1, down = 2, paused = 4, relinked = 8 };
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

  [[gnu::always_inline]] void fill_in(Site& site, NodeId node) const {
    site.self = node;
    if (heads_ != nullptr) {
      const std::uint32_t* const arcs = first_arcs_ + node;
      site.neighbours = {heads_ + arcs[0], std::size_t{arcs[1]} - arcs[0]};
    }
    if (quorums_ != nullptr) site.quorum = quorums_[node];
  }
  // For a handler that is not inlined, it is cheaper to change one Site than to build each.
  [[gnu::always_inline]] const Site& site_in_place(NodeId node) {
    fill_in(site_, node);
    if (site_changes_) [[unlikely]] {
      site_ = changed_site(node);
    }
    return site_;
  }

  // The next event, which is valid until another is scheduled. Null when the run is over.
  [[gnu::always_inline]] const Pending* next() {
    if (patience_ == 0) return nullptr;
    --patience_;
    if (!queue_.empty()) return &queue_.take();
    return scheduler_ != nullptr ? scheduler_->next() : nullptr;
  }

  // The caller fills in the label and the payload.
  [[gnu::always_inline]] Pending& send(Pending::Kind kind, NodeId from, NodeId to) {
    if (undrawn_ == 0 || !direct_) [[unlikely]] {
      if (scheduler_ != nullptr) return address(scheduler_->place(kind, from, to), kind, from, to);
      return send_indirectly(kind, from, to);
    }
    return address(queue_.place(now() + delays_[--undrawn_]), kind, from, to);
  }
  [[gnu::always_inline]] static Pending& address(Pending& event, Pending::Kind kind, NodeId from, NodeId to) {
    event.to = to;
    event.kind = kind;
    event.connection = 0;
    event.from = from;
    return event;
  }

  // In a large network, the node that an event is for has left the cache. This brings it back ahead of time.
  template <class M>
  [[gnu::always_inline]] void fetch_ahead(const M* machines) const {
    if (!queue_.foresees(10)) return;
    const std::size_t node = queue_.upcoming(10).to;
    __builtin_prefetch(machines + node);
    __builtin_prefetch(reinterpret_cast<const char*>(machines + node + 1) - 1);
    __builtin_prefetch(&marks_[node]);
    if (flags_ != nullptr) {
      __builtin_prefetch(flags_ + node);
      __builtin_prefetch(words_ + node);
    }
    if (heads_ != nullptr) {
      __builtin_prefetch(first_arcs_ + node);
      // The neighbours can be fetched only once the index to them has come.
      __builtin_prefetch(heads_ + first_arcs_[queue_.upcoming(4).to]);
    }
  }

  [[gnu::noinline]] bool goes_unrecorded_to_neighbour(NodeId from, NodeId to) const {
    if (recording_ || heads_ == nullptr) return false;
    const std::span peers(heads_ + first_arcs_[from], heads_ + first_arcs_[from + 1]);
    // Counting has no branch to mispredict, which for a few links beats a search.
    return peers.size() <= 16 ? std::count(peers.begin(), peers.end(), to) > 0
                              : std::binary_search(peers.begin(), peers.end(), to);
  }

  virtual bool divert(const Pending& event) = 0;
  virtual Site changed_site(NodeId node) const = 0;
  virtual Pending& send_indirectly(Pending::Kind kind, NodeId from, NodeId to) = 0;
  virtual void check_route(NodeId from, NodeId to) const = 0;
  // Returns the message's number in the trace. One to `no_node` has taken effect at its sender.
  virtual std::uint32_t record_send(NodeId to, std::size_t kind, std::string text) = 0;
  virtual void count_note(std::string_view what) = 0;
  virtual void set_timer(NodeId node, const TimerChange& change) = 0;
  virtual void hear(NodeId node, AnyRef outputs) = 0;
  virtual void store(NodeId node, wire::Bytes state) = 0;

  EventQueue<Pending> queue_;
  Scheduler* scheduler_ = nullptr;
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
  // The workload's own, for each node.
  const char* flags_ = nullptr;
  const std::uint64_t* words_ = nullptr;
  // A message to a node below this, other than its sender, is neither checked nor recorded.
  NodeId unchecked_below_ = 0;
  OwnMessages own_messages_ = OwnMessages::at_once;
  bool site_changes_ = false;
  // A message takes one delay, whatever else is in flight.
  bool direct_ = true;
  bool recording_ = false;
  // Delays are drawn in batches, so that a send need not wait for the generator.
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
