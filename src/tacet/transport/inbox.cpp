#include "tacet/transport/inbox.hpp"

#include <utility>

namespace tacet::transport {

void Inbox::push(Packet frame) {
  {
    const std::scoped_lock lock(mutex_);
    shared_.push_back(std::move(frame));
    ++arrivals_;
  }
  arrived_.notify_all();
}

bool Inbox::pop(Packet& frame) {
  if (taken_.empty()) {
    if (arrivals() == popped_) return false;
    const std::scoped_lock lock(mutex_);
    taken_.swap(shared_);
  }
  frame = std::move(taken_.front());
  taken_.pop_front();
  ++popped_;
  return true;
}

void Inbox::wait(std::uint64_t seen, std::chrono::nanoseconds limit, const std::function<bool()>& enough) {
  std::unique_lock lock(mutex_);
  arrived_.wait_for(lock, limit, [&] { return arrivals_ != seen || (enough && enough()); });
}

void Inbox::notify() {
  // A waiter that has looked at its condition is then surely asleep.
  {
    const std::scoped_lock lock(mutex_);
  }
  arrived_.notify_all();
}

}  // namespace tacet::transport
