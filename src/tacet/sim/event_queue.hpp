#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "tacet/protocol/types.hpp"

namespace tacet::sim {

// Future events in order of time; events of the same tick come out in the order that they went in.
//
// A timing wheel makes both operations constant in time: each of the next `span` ticks has a bucket, and a
// bitmap finds the first that is not empty. A bucket is a chain of small arrays, so a million events in
// flight are still read in address order. The rare event beyond the wheel waits in a sorted map.
template <class Event>
class EventQueue {
 public:
  // The time of the event popped last.
  Ticks now() const { return now_; }
  bool empty() const { return in_wheel_ == 0 && distant_.empty(); }
  std::size_t size() const { return in_wheel_ + distant_.size(); }

  // The time of the event that pop() would return. The queue must not be empty.
  Ticks next_time() const {
    if (in_wheel_ == 0) [[unlikely]] {
      return next_distant_;
    }
    Ticks time = now_;
    std::uint64_t bits = occupied_[time % span / 64] >> (time % 64);
    while (bits == 0) {
      time = (time | 63U) + 1;
      bits = occupied_[time % span / 64];
    }
    return time + static_cast<Ticks>(std::countr_zero(bits));
  }

  // `time` must not be before now().
  void push(Ticks time, Event event) { place(time) = std::move(event); }

  // The same, for a caller that fills in the event where it will wait. What is there now is stale.
  Event& place(Ticks time) {
    if (time - now_ >= span) [[unlikely]] {
      return place_distant(time);
    }
    return append(time);
  }

  // Advances now() to the earliest event and removes it. The queue must not be empty.
  Event pop() {
    now_ = next_time();
    if (next_distant_ - now_ < span) [[unlikely]] {
      admit_distant();
    }
    Bucket& bucket = buckets_[now_ % span];
    if (bucket.read == chunk_size) [[unlikely]] {
      retire_head(bucket);
    }
    Event event = std::move(bucket.head->events[bucket.read]);
    --in_wheel_;
    // Whether a bucket has just emptied is a coin toss, so this uses a mask where a branch would be
    // mispredicted. An empty bucket keeps its last chunk, rewound.
    const std::uint32_t drained = --bucket.count == 0 ? 1 : 0;
    bucket.read = (bucket.read + 1) & (drained - 1);
    bucket.room = (bucket.room & (drained - 1)) | (drained * chunk_size);
    occupied_[now_ % span / 64] ^= std::uint64_t{drained} << (now_ % 64);
    return event;
  }

  // An event that is `distance` pops away, if it is of the current tick and cheap to find; otherwise null.
  // A driver uses it to fetch that event's node into the cache ahead of time.
  const Event* upcoming(std::uint32_t distance) const {
    const Bucket& bucket = buckets_[now_ % span];
    if (distance >= bucket.count) return nullptr;
    const std::uint32_t index = bucket.read + distance;
    if (index < chunk_size) return &bucket.head->events[index];
    return index < 2 * chunk_size ? &bucket.head->next->events[index - chunk_size] : nullptr;
  }

  // Calls visit(Event&) for every event, in an order that depends only on the queue's history.
  void for_each(const auto& visit) {
    for (const Bucket& bucket : buckets_) {
      Chunk* chunk = bucket.head;
      for (std::uint32_t index = bucket.read; index < bucket.read + bucket.count; ++index) {
        if (index > 0 && index % chunk_size == 0) chunk = chunk->next;
        visit(chunk->events[index % chunk_size]);
      }
    }
    for (auto& [time, event] : distant_) visit(event);
  }

 private:
  static constexpr Ticks span = 2048;
  static constexpr std::uint32_t chunk_size = 8;
  static constexpr std::size_t chunks_per_slab = 64;
  static constexpr Ticks never = std::numeric_limits<Ticks>::max();

  struct Chunk {
    Chunk* next = nullptr;
    std::array<Event, chunk_size> events{};
  };
  struct Bucket {
    Chunk* head = nullptr;
    Chunk* tail = nullptr;
    std::uint32_t read = 0;  // The next event's index in head.
    std::uint32_t room = 0;  // Free places in tail.
    std::uint32_t count = 0;
  };

  Event& append(Ticks time) {
    Bucket& bucket = buckets_[time % span];
    if (bucket.room == 0) [[unlikely]] {
      extend(bucket);
    }
    occupied_[time % span / 64] |= std::uint64_t{1} << (time % 64);
    ++in_wheel_;
    ++bucket.count;
    return bucket.tail->events[chunk_size - bucket.room--];
  }

  [[gnu::noinline]] void extend(Bucket& bucket) {
    if (spare_.empty()) {
      slabs_.push_back(std::make_unique<std::array<Chunk, chunks_per_slab>>());
      for (Chunk& chunk : *slabs_.back()) spare_.push_back(&chunk);
    }
    Chunk* chunk = spare_.back();
    spare_.pop_back();
    (bucket.tail == nullptr ? bucket.head : bucket.tail->next) = chunk;
    bucket.tail = chunk;
    bucket.room = chunk_size;
  }

  [[gnu::noinline]] void retire_head(Bucket& bucket) {
    spare_.push_back(std::exchange(bucket.head, bucket.head->next));
    bucket.read = 0;
    __builtin_prefetch(bucket.head->next);
  }

  [[gnu::noinline]] Event& place_distant(Ticks time) {
    next_distant_ = std::min(next_distant_, time);
    return distant_.emplace(time, Event{})->second;
  }

  // Runs as soon as the wheel reaches an event's tick, so it precedes whatever is pushed there directly.
  [[gnu::noinline]] void admit_distant() {
    while (next_distant_ - now_ < span) {
      append(next_distant_) = std::move(distant_.extract(distant_.begin()).mapped());
      next_distant_ = distant_.empty() ? never : distant_.begin()->first;
    }
  }

  Ticks now_ = 0;
  Ticks next_distant_ = never;
  std::size_t in_wheel_ = 0;
  std::array<std::uint64_t, span / 64> occupied_{};
  std::vector<Bucket> buckets_ = std::vector<Bucket>(span);
  std::vector<Chunk*> spare_;
  std::vector<std::unique_ptr<std::array<Chunk, chunks_per_slab>>> slabs_;
  std::multimap<Ticks, Event> distant_;
};

}  // namespace tacet::sim
