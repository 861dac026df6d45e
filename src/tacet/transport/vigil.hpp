#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>

namespace tacet::transport {

// Decides whether a waiter keeps its core and watches for a frame, or sleeps.
//
// Watching saves the tens of microseconds that a thread takes to wake. It is wasted if the frame is far off,
// and harmful if the sender needs this very core; yielding is no cure, since on a busy machine that costs a
// whole time slice. So each watch in vain is followed by more waits without one. Thread-safe.
class Vigil {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Vigil(Clock::duration length) : length_(length) {}

  // Either calls `watch(end)`, which says whether a frame came by then, or returns false: the waiter should
  // sleep.
  bool keep(Clock::duration limit, const auto& watch) {
    constexpr int longest_break = 127;
    constexpr auto relaxed = std::memory_order_relaxed;
    if (const int left = break_left_.load(relaxed); left > 0) {
      break_left_.store(left - 1, relaxed);
      return false;
    }
    int length = break_length_.load(relaxed);
    if (watch(Clock::now() + std::min(limit, length_))) {
      length /= 2;
    } else if (limit >= length_) {
      length = std::min((2 * length) + 1, longest_break);
      break_left_.store(length, relaxed);
    }
    break_length_.store(length, relaxed);
    return true;
  }

 private:
  Clock::duration length_;
  std::atomic<int> break_length_ = 0;
  std::atomic<int> break_left_ = 0;
};

}  // namespace tacet::transport
