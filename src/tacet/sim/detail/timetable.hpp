#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "tacet/machine/detail/types.hpp"

namespace tacet::sim {

// Orders numbered slots by time, and within a tick by when they were added, in constant time for each.
//
// Time is cut into windows of 64 ticks. A slot due in one of the next windows is appended to that window's
// list. When a window opens, one counting sort turns its list into an array, which is then simply read off:
// no chain of pointers, and a clear view of what comes next. Slots added to the window that is already open
// go into a queue for their tick, and the rare slot beyond all the windows waits in a sorted map.
class Timetable {
 public:
  using Slot = std::uint32_t;
  static constexpr Slot most_slots = Slot{1} << 26U;
  static constexpr Slot no_slot = ~Slot{0};

  // The time of the slot taken last.
  Ticks now() const { return now_; }

  // `time` must not be before now().
  [[gnu::always_inline]] void add(Ticks time, Slot slot) {
    const Ticks window = time / width;
    if (window - open_window_ - 1 >= windows - 1) [[unlikely]] {
      add_near_or_far(time, slot);
      return;
    }
    List& list = lists_[window % windows];
    if (list.size == list.room) [[unlikely]] {
      list.grow();
    }
    list.entries[list.size++] = entry(time, slot);
    filled_lists_ |= std::uint64_t{1} << (window % windows);
  }

  // Advances now() to the earliest slot and removes it. There must be one.
  [[gnu::always_inline]] Slot take() {
    // A latecomer follows the sorted slots of its own tick.
    if (next_ == end_ || sorted_[next_] % width > first_late_tick_) [[unlikely]] {
      return take_late_or_open();
    }
    const Entry first = sorted_[next_++];
    now_ = (open_window_ * width) + (first % width);
    return first / width;
  }

  // Whether the slot that is about `distance` takes away is known yet, and which it is.
  [[gnu::always_inline]] bool foresees(std::uint32_t distance) const { return next_ + distance < end_; }
  [[gnu::always_inline]] Slot upcoming(std::uint32_t distance) const {
    return sorted_[next_ + distance] / width;
  }

  // Every slot, in an order that depends only on the calls so far.
  std::vector<Slot> slots() const;

 private:
  static constexpr std::uint32_t width = 64;
  static constexpr std::uint32_t windows = 64;

  // A slot, and its tick within a window.
  using Entry = std::uint32_t;
  static Entry entry(Ticks time, Slot slot) { return (slot * width) + static_cast<Entry>(time % width); }

  struct List {
    std::vector<Entry> entries;
    std::size_t size = 0;
    std::size_t room = 0;
    void grow();
  };
  struct Queue {
    Slot first = no_slot;
    Slot last = no_slot;
  };

  void add_near_or_far(Ticks time, Slot slot);
  void add_late(Entry late);
  Slot take_late_or_open();
  void open_next_window();
  void sort(const List& list);

  Ticks now_ = 0;
  Ticks open_window_ = 0;
  std::vector<Entry> sorted_;
  std::size_t next_ = 0;
  std::size_t end_ = 0;

  // Bit i is set if latecomers_[i] is not empty, and first_late_tick_ is the lowest such i, or `width`.
  std::uint64_t late_ticks_ = 0;
  std::size_t first_late_tick_ = width;
  std::array<Queue, width> latecomers_;
  std::vector<Slot> behind_;  // The next slot in a latecomer's queue.

  std::uint64_t filled_lists_ = 0;
  std::array<List, windows> lists_;
  std::multimap<Ticks, Slot> distant_;
};

}  // namespace tacet::sim
