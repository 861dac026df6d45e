#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "tacet/base/error.hpp"
#include "tacet/graph/detail/large.hpp"
#include "tacet/sim/detail/timetable.hpp"

namespace tacet::sim {

// A run needs what the simulator does not have, which is no fault of the protocol.
struct Refusal : UsageError {
  using UsageError::UsageError;
};

// Future events in order of time; events of the same tick come out in the order that they went in. An event
// stays in one slot, and the slot freed last, which is still in the cache, is used first.
template <class Event>
class EventQueue {
 public:
  // The time of the event popped last.
  Ticks now() const { return timetable_.now(); }
  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }

  // `time` must not be before now(). Throws UsageError past 67 million events.
  void push(Ticks time, Event event) { place(time) = std::move(event); }

  // The same, for a caller that fills in the event where it will wait. What is there now is stale.
  [[gnu::always_inline]] Event& place(Ticks time) {
    if (size_ == room_) [[unlikely]] {
      grow();
    }
    const Slot slot = slots_[size_++];
    timetable_.add(time, slot);
    return events_[slot];
  }

  // Advances now() to the earliest event and removes it. The queue must not be empty.
  [[gnu::always_inline]] Event pop() { return std::move(take()); }

  // The same without a copy. The event is valid until the next one is added.
  [[gnu::always_inline]] Event& take() {
    const Slot slot = timetable_.take();
    slots_[--size_] = slot;
    if (size_ > fit_in_cache && foresees(20)) {
      __builtin_prefetch(&upcoming(20));
      __builtin_prefetch(reinterpret_cast<const char*>(&upcoming(20) + 1) - 1);
    }
    return events_[slot];
  }

  // The event that is about `distance` pops away, if it is foreseen. A driver uses it to fetch that event's
  // node into the cache.
  [[gnu::always_inline]] bool foresees(std::uint32_t distance) const { return timetable_.foresees(distance); }
  [[gnu::always_inline]] const Event& upcoming(std::uint32_t distance) const {
    return events_[timetable_.upcoming(distance)];
  }

  // Calls visit(Event&) for every event, in an order that depends only on the queue's history.
  void for_each(const auto& visit) {
    for (const Slot slot : timetable_.slots()) visit(events_[slot]);
  }

 private:
  using Slot = Timetable::Slot;
  static constexpr std::size_t fit_in_cache = 4096;

  [[gnu::noinline]] void grow() {
    if (size_ == Timetable::most_slots)
      throw Refusal("more than 67 million messages would be in flight at once");
    graph::reserve_large(events_, size_ + 64);
    events_.resize(size_ + 64);
    while (slots_.size() < events_.size()) slots_.push_back(static_cast<Slot>(slots_.size()));
    room_ = slots_.size();
  }

  std::vector<Event> events_;
  // The free slots are those from index size_ on.
  std::vector<Slot> slots_;
  std::size_t size_ = 0;
  std::size_t room_ = 0;
  Timetable timetable_;
};

}  // namespace tacet::sim
