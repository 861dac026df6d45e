#pragma once

#include <array>
#include <bit>

#include "tacet/machine/machine.hpp"

namespace tacet::runtime {

// When each of a machine's timers is due.
template <class Time>
class Timers {
 public:
  void set(TimerId id, Time due) {
    set_ |= 1U << id;
    due_[id] = due;
  }
  void cancel(TimerId id) { set_ &= ~(1U << id); }

  // `among` has a bit for each timer that counts.
  bool any(std::uint32_t among = ~0U) const { return (set_ & among) != 0; }
  // There must be one.
  TimerId first(std::uint32_t among = ~0U) const {
    among &= set_;
    int first = std::countr_zero(among);
    for (int id = first + 1; (among >> id) != 0; ++id) {
      if (((among >> id) & 1U) != 0 && due_[id] < due_[first]) first = id;
    }
    return static_cast<TimerId>(first);
  }
  Time due(TimerId id) const { return due_[id]; }

 private:
  std::uint32_t set_ = 0;
  std::array<Time, max_timers> due_{};
};

}  // namespace tacet::runtime
