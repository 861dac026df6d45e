#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "tacet/sim/event_queue.hpp"
#include "tacet/sim/fifo_links.hpp"
#include "tacet/sim/network.hpp"
#include "tacet/sim/termination/setup.hpp"

namespace tacet::sim::detection {

// It has the same layout for every algorithm, so that the simulator is compiled once.
struct Event {
  enum class Kind : std::uint8_t { control, basic, timer, work_done, start, fault, cancelled };
  static constexpr std::size_t payload_size = 32;
  // A basic message's payload is the detector's tag, the sender's snapshot epoch and the workload's content.
  static constexpr std::size_t tag_size = 20;
  static constexpr std::size_t epoch_at = 20;
  static constexpr std::size_t content_at = 24;

  NodeId to;
  NodeId from;
  // A message's number in the trace, a timer's generation, or a fault's kind.
  std::uint32_t number;
  Kind kind;
  alignas(8) std::array<std::byte, payload_size> payload;

  template <class Plain>
  Plain read(std::size_t at = 0) const {
    Plain value;
    std::memcpy(static_cast<void*>(&value), &payload[at], sizeof value);
    return value;
  }
  void write(const auto& value, std::size_t at = 0) { std::memcpy(&payload[at], &value, sizeof value); }
};

// Everything that is on its way: messages, timers and faults.
class Transit {
 public:
  // `routes` is null unless control messages are routed.
  Transit(const TerminationSetup& setup, const Network& network, const Routes* routes, Random random)
      : delay_(setup.delay),
        random_(random),
        fifo_(setup.fifo),
        direct_(!fifo_ && routes == nullptr && setup.slow_basic == 1),
        slow_basic_(setup.slow_basic),
        network_(network),
        routes_(routes) {}

  // The caller fills in the payload.
  [[gnu::always_inline]] Event& send(Event::Kind kind, NodeId from, NodeId to) {
    Ticks arrival = queue_.now() + next_delay();
    if (!direct_) [[unlikely]] {
      arrival = held_up(kind, from, to, arrival);
    }
    Event& event = queue_.place(arrival);
    event.to = to;
    event.from = from;
    event.kind = kind;
    return event;
  }

  void schedule(Ticks after, Event::Kind kind, NodeId node, std::uint32_t number = 0) {
    queue_.push(queue_.now() + after,
                {.to = node, .from = node, .number = number, .kind = kind, .payload = {}});
  }

  EventQueue<Event>& queue() { return queue_; }
  Ticks now() const { return queue_.now(); }
  // The hops of control messages beyond the first of each.
  std::uint64_t extra_hops() const { return extra_hops_; }

 private:
  // Delays are drawn in batches, so that a send need not wait for the generator.
  [[gnu::always_inline]] Ticks next_delay() {
    if (undrawn_ == 0) [[unlikely]] {
      draw_delays();
    }
    return delays_[--undrawn_];
  }
  void draw_delays();
  Ticks held_up(Event::Kind kind, NodeId from, NodeId to, Ticks arrival);

  EventQueue<Event> queue_;
  Delay delay_;
  Random random_;
  std::array<std::uint32_t, 128> delays_{};
  std::size_t undrawn_ = 0;
  bool fifo_;
  bool direct_;
  std::uint32_t slow_basic_;
  const Network& network_;
  const Routes* routes_;
  FifoLinks fifo_links_;
  std::uint64_t extra_hops_ = 0;
};

}  // namespace tacet::sim::detection
