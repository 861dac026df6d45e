#include "tacet/transport/inbox.hpp"

#include <utility>

namespace tacet::transport {

void Inbox::push(Packet frame) {
  {
    const std::scoped_lock lock(mutex_);
    shared_.push_back(std::move(frame));
    arrivals_.fetch_add(1, std::memory_order_release);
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

std::uint64_t Inbox::wait(std::uint64_t seen, std::chrono::nanoseconds limit) {
  std::unique_lock lock(mutex_);
  arrived_.wait_for(lock, limit, [&] { return arrivals_ != seen; });
  return arrivals_;
}

}  // namespace tacet::transport
