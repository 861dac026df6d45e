#pragma once

#include "tacet/protocol/exclusion/timed_lock.hpp"
#include "tacet/runtime/driver.hpp"
#include "tacet/transport/transport.hpp"

namespace tacet::runtime {

// Drives one rank's TimedLock over a channel. It calls that machine by its type, and not through a Driver,
// because the lock inside is erased already, and a second encoding would cost a quarter of an entry's time.
class LockDriver {
 public:
  using TimedLock = exclusion::TimedLock;
  using Tick = std::chrono::microseconds;

  // Takes no step.
  LockDriver(Channel& channel, const AnyAlgorithm& lock, Driver::Place place);
  LockDriver(const LockDriver&) = delete;
  LockDriver& operator=(const LockDriver&) = delete;

  void start() {
    machine_.on_start(site(), out_);
    carry_out();
  }
  void give(auto input) {
    machine_.on(site(), input, out_);
    carry_out();
  }
  // Takes one step, for a message that has arrived or else a timer that is due. False if there is neither.
  bool pump();

  bool holds() const { return machine_.holds(); }
  bool has_timer() const { return timers_.any(); }
  std::uint64_t messages_sent() const { return messages_sent_; }

 private:
  Seconds now() const { return Seconds(channel_.transport().now()); }
  const Site& site();
  void carry_out();

  Channel& channel_;
  Needs needs_;
  Driver::Place place_;
  Site site_;
  TimedLock machine_;
  TimedLock::Out out_;
  Timers<Seconds> timers_;
  Packet packet_;
  std::uint64_t messages_sent_ = 0;
};

}  // namespace tacet::runtime
