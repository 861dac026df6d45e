#include "tacet/transport/shared_loop.hpp"

#include <utility>

namespace tacet::transport {

// False if another thread leads.
bool SharedLoop::lead(const auto& action) {
  if (led_ || led_.exchange(true)) return false;
  try {
    action();
  } catch (...) {
    on_error_(describe_current_exception());
  }
  leader_sleeps_ = false;
  led_ = false;
  if (followers_ > 0) inbox_.notify();
  return true;
}

void SharedLoop::deliver(Packet frame) {
  inbox_.push(std::move(frame));
  if (leader_sleeps_) loop_.post([] {});
}

void SharedLoop::spin(std::uint64_t seen, Clock::time_point end) {
  wanted_.store(true, std::memory_order_relaxed);
  const auto waiting = [&] { return inbox_.arrivals() == seen; };
  const auto look = [&] {
    while (waiting() && (loop_.poll_one() || Clock::now() < end)) continue;
  };
  while (!lead(look) && waiting() && Clock::now() < end) continue;
}

void SharedLoop::sleep(std::uint64_t seen, Clock::time_point end) {
  wanted_.store(true, std::memory_order_relaxed);
  const auto run = [&] {
    leader_sleeps_ = true;
    if (const auto left = end - Clock::now(); left < std::chrono::milliseconds(1)) {
      const net::Loop::Turn turn(loop_);
      alarm_.start(left);  // The loop's own timeout is rounded up to whole milliseconds.
    }
    while (inbox_.arrivals() == seen && Clock::now() < end) loop_.run_one(end - Clock::now());
  };
  while (inbox_.arrivals() == seen && Clock::now() < end && !lead(run)) {
    ++followers_;
    inbox_.wait(seen, end - Clock::now(), [this] { return !led_; });
    --followers_;
  }
}

bool SharedLoop::stand_by() {
  return !wanted_.exchange(false, std::memory_order_relaxed) &&
         lead([this] { loop_.run_one(std::chrono::seconds(1)); });
}

}  // namespace tacet::transport
