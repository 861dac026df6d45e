#include "tacet/sim/detail/timetable.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace tacet::sim {

void Timetable::List::grow() { entries.resize(room = std::max<std::size_t>(64, 2 * size)); }

void Timetable::add_near_or_far(Ticks time, Slot slot) {
  if (time / width == open_window_) {
    add_late(entry(time, slot));
  } else {
    distant_.emplace(time, slot);
  }
}

void Timetable::add_late(Entry late) {
  const Slot slot = late / width;
  if (slot >= behind_.size()) behind_.resize(std::max(64U, 2 * slot));
  behind_[slot] = no_slot;
  Queue& queue = latecomers_[late % width];
  (queue.first == no_slot ? queue.first : behind_[queue.last]) = slot;
  queue.last = slot;
  late_ticks_ |= std::uint64_t{1} << (late % width);
  first_late_tick_ = std::countr_zero(late_ticks_);
}

Timetable::Slot Timetable::take_late_or_open() {
  if (late_ticks_ == 0) open_next_window();
  if (late_ticks_ == 0) {
    now_ = (open_window_ * width) + (sorted_[next_] % width);
    return sorted_[next_++] / width;
  }
  now_ = (open_window_ * width) + first_late_tick_;
  Queue& queue = latecomers_[first_late_tick_];
  const Slot slot = std::exchange(queue.first, behind_[queue.first]);
  if (queue.first == no_slot) {
    late_ticks_ &= late_ticks_ - 1;
    first_late_tick_ = std::countr_zero(late_ticks_);
  }
  return slot;
}

void Timetable::open_next_window() {
  if (filled_lists_ == 0) {
    open_window_ = distant_.begin()->first / width;
  } else {
    open_window_ += std::countr_zero(std::rotr(filled_lists_, static_cast<int>(open_window_ % windows)));
    filled_lists_ ^= std::uint64_t{1} << (open_window_ % windows);
    List& list = lists_[open_window_ % windows];
    sort(list);
    list.size = 0;
    // Each list would otherwise grow, in its turn, to hold the busiest window.
    if (list.entries.size() > 65'536) list = {};
  }
  // A distant slot moves in as soon as its window has a list, so it precedes whatever is added there
  // directly.
  while (!distant_.empty() && distant_.begin()->first / width < open_window_ + windows) {
    add(distant_.begin()->first, distant_.begin()->second);
    distant_.erase(distant_.begin());
  }
}

void Timetable::sort(const List& list) {
  const std::span<const Entry> entries(list.entries.data(), list.size);
  // For a few, the queues cost less than a pass over 64 counters.
  if (entries.size() < 6) {
    for (const Entry few : entries) add_late(few);
    return;
  }
  std::array<std::uint32_t, width> places{};
  for (const Entry one : entries) ++places[one % width];
  std::uint32_t earlier = 0;
  for (std::uint32_t& place : places) earlier += std::exchange(place, earlier);
  if (sorted_.size() < entries.size()) sorted_.resize(entries.size());
  for (const Entry one : entries) sorted_[places[one % width]++] = one;
  next_ = 0;
  end_ = entries.size();
}

std::vector<Timetable::Slot> Timetable::slots() const {
  std::vector<Slot> all;
  for (std::size_t i = next_; i < end_; ++i) all.push_back(sorted_[i] / width);
  for (const Queue& queue : latecomers_) {
    for (Slot slot = queue.first; slot != no_slot; slot = behind_[slot]) all.push_back(slot);
  }
  for (const List& list : lists_) {
    for (std::size_t i = 0; i < list.size; ++i) all.push_back(list.entries[i] / width);
  }
  for (const auto& [time, slot] : distant_) all.push_back(slot);
  return all;
}

}  // namespace tacet::sim
