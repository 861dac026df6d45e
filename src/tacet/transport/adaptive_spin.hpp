#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>

namespace tacet::transport {

// Decides whether a thread that waits for a frame spins or parks.
//
// Spinning saves the tens of microseconds that a thread takes to wake. It is wasted if the frame is far off,
// and harmful if the sender needs this very core; yielding is no cure, since on a busy machine that costs a
// whole time slice. So spins that time out back off exponentially. Thread-safe.
class AdaptiveSpin {
 public:
  using Clock = std::chrono::steady_clock;

  explicit AdaptiveSpin(Clock::duration length) : length_(length) {}

  // Either calls `spin(end)`, which says whether a frame came by then, or returns false: the waiter should
  // park.
  bool try_spin(Clock::duration limit, const auto& spin) {
    constexpr int max_backoff = 127;
    constexpr auto relaxed = std::memory_order_relaxed;
    if (const int left = parks_left_.load(relaxed); left > 0) {
      parks_left_.store(left - 1, relaxed);
      return false;
    }
    int backoff = backoff_.load(relaxed);
    if (spin(Clock::now() + std::min(limit, length_))) {
      backoff /= 2;
    } else if (limit >= length_) {
      backoff = std::min((2 * backoff) + 1, max_backoff);
      parks_left_.store(backoff, relaxed);
    }
    backoff_.store(backoff, relaxed);
    return true;
  }

 private:
  Clock::duration length_;
  std::atomic<int> backoff_ = 0;  // How many waits park at once after a spin has timed out.
  std::atomic<int> parks_left_ = 0;
};

}  // namespace tacet::transport
