#include "tacet/runtime/lock_driver.hpp"

namespace tacet::runtime {

LockDriver::LockDriver(Channel& channel, const AnyAlgorithm& lock, Driver::Place place)
    : channel_(channel),
      needs_(lock.info.needs),
      place_(std::move(place)),
      site_(place_.site_for(needs_)),
      machine_(lock.make(site())) {}

bool LockDriver::pump() {
  // Read the clock first: whatever arrived before the timer was due must be handled before it.
  const bool due = timers_.any() && timers_.due(timers_.first()) <= now();
  if (channel_.receive(packet_)) {
    machine_.receive(site(), static_cast<NodeId>(packet_.from), packet_.data.bytes(), out_);
  } else if (due) {
    const TimerId id = timers_.first();
    timers_.cancel(id);
    machine_.on_timer(site(), id, out_);
  } else {
    return false;
  }
  carry_out();
  return true;
}

const Site& LockDriver::site() {
  if (needs_.clock) site_.now = static_cast<Ticks>(now() / Tick(1));
  return site_;
}

void LockDriver::carry_out() {
  for (const auto& [to, message] : out_.sends)
    channel_.send(static_cast<Rank>(to), std::get<0>(message).bytes);
  messages_sent_ += out_.sends.size();
  for (const auto& [id, after] : out_.timers)
    after ? timers_.set(id, now() + Tick(*after)) : timers_.cancel(id);
  out_.clear();
}

}  // namespace tacet::runtime
