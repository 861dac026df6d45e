#include "tacet/sim/lee_scheduler.hpp"

#include <algorithm>

namespace tacet::sim {

[[gnu::flatten]] Pending& LeeScheduler::place(Pending::Kind kind, NodeId from, NodeId to) {
  const std::uint32_t slot = events_.reserve();
  if (kind != Pending::Kind::message) [[unlikely]] {
    if (kind != Pending::Kind::chore)
      throw Refusal("Lee's scheduler has no time for timers to run in; use --scheduler timed");
    return events_[chores_.emplace_back(slot)];
  }
  check_in_flight(slot);
  std::vector<Queued>& queue = queues_[from];
  if (queue.empty()) senders_.push_back(&queue);
  if (fifo_) {
    // Anywhere behind the last message to the same receiver.
    const auto behind = std::ranges::find(queue, to, &Queued::to) - queue.begin();
    queue.insert(queue.begin() + static_cast<std::ptrdiff_t>(random_.below(behind + 1)), {to, slot});
  } else {
    // A swap leaves every order as likely as inserting at a random place does, and takes constant time.
    queue.push_back({to, slot});
    std::swap(queue.back(), queue[random_.below(queue.size())]);
  }
  return events_[slot];
}

[[gnu::flatten]] const Pending* LeeScheduler::next() {
  if (std::exchange(midway_, false) && !senders_.empty()) return &receive();
  while (!chores_.empty() || !senders_.empty()) {
    ++cycle_;
    if (!chores_.empty() && random_.chance(0.5)) {
      midway_ = true;
      const std::uint32_t slot = chores_.back();
      chores_.pop_back();
      return &events_.take(slot);
    }
    if (!senders_.empty()) return &receive();
  }
  return nullptr;
}

// The front of a random queue.
inline const Pending& LeeScheduler::receive() {
  std::vector<Queued>*& sender = senders_[random_.below(senders_.size())];
  std::vector<Queued>& queue = *sender;
  const std::uint32_t slot = queue.back().slot;
  queue.pop_back();
  if (queue.empty()) {
    // Each node in turn may broadcast, and keeping all that room would take N^2.
    if (queue.capacity() > 256) queue.shrink_to_fit();
    sender = senders_.back();
    senders_.pop_back();
  }
  return events_.take(slot);
}

}  // namespace tacet::sim
