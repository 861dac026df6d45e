#pragma once

// What the clients of the fault test share, in one mapped file: a resource that enforces fencing tokens, and
// a record of every grant. Clients are killed and frozen at any instant, so nothing here takes a lock.

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tacet/base/error.hpp"

namespace tacet::lock_faults {

// A counter that refuses any token below the highest that it has seen.
class Resource {
 public:
  std::optional<std::uint64_t> read(std::uint64_t token);
  bool write(std::uint64_t token, std::uint64_t value);
  std::uint64_t value() const;

 private:
  // A token's distance from the first that was shown, which is short enough to share a word with the value.
  std::uint64_t rank_of(std::uint64_t token);

  std::atomic<std::uint64_t> first_token_ = 0;
  std::atomic<std::uint64_t> rank_and_value_ = 0;
};

// Times are nanoseconds on the true clock. Its holder keeps it up to date.
struct Grant {
  std::int64_t entered = 0;  // Written last: 0 marks a record that a kill left unfinished.
  std::int64_t last_seen = 0;
  // It was promised the lock until this time at least. 0 if it cannot know, as for the child of `tacet lock`.
  std::int64_t promised = 0;
  std::uint64_t token = 0;
  // The value that the resource took from it, if any.
  std::uint64_t wrote = 0;
  std::int32_t process = 0;
  std::int32_t host = 0;
  // How long it may go on once its machine wakes from a pause in which a rival entered.
  std::int64_t time_to_stop = 0;
  bool shared = false;
  // It once stood still for as long as a holder is given to stop.
  bool frozen = false;
  bool fenced_off = false;
  bool lost = false;
  bool finished = false;
};

// A grant of a second lock, which is only ever taken with a minimum hold and released at once.
struct MinimumHold {
  // When its holder had the answer. Written last.
  std::int64_t granted = 0;
  std::int64_t asked = 0;
  std::int64_t length = 0;
  std::uint64_t token = 0;
};

// A host stood still, and so did its clock.
struct Pause {
  std::int32_t host = 0;
  std::int64_t from = 0;
  std::int64_t until = 0;
};

template <class Record, std::size_t capacity>
class Records {
 public:
  Record& append() {
    const std::size_t index = size_++;
    ensure(index < capacity, "the history has room");
    return records_[index];
  }
  [[nodiscard]] std::span<const Record> all() const { return {records_, size_}; }
  Record& back() { return records_[size_ - 1]; }

 private:
  std::atomic<std::size_t> size_;
  Record records_[capacity];
};

// It begins as zeros, in its file.
struct History {
  Resource resource;
  Records<Grant, 1U << 23U> grants;
  Records<MinimumHold, 1U << 16U> holds;
  Records<Pause, 1U << 16U> pauses;
  // The times at which every member had lost its state.
  Records<std::int64_t, 1U << 16U> wipes;
};

struct Audit {
  std::uint64_t grants = 0;
  std::uint64_t updates = 0;
  std::uint64_t lost = 0;
  std::uint64_t killed = 0;
  std::uint64_t fenced_off = 0;
  // The only overlaps allowed: with a holder that was frozen past its lease, and with one that has just
  // woken.
  std::uint64_t frozen_overlaps = 0;
  std::uint64_t woken = 0;
  // The longest that such a holder went on after waking.
  std::int64_t slowest_stop = 0;
  std::vector<std::string> faults;
};

Audit audit(std::span<const Grant> history, std::uint64_t final_value, std::span<const Pause> pauses = {});

// A minimum hold may end early only with the state of every member.
std::vector<std::string> audit_holds(std::span<const MinimumHold> history,
                                     std::span<const std::int64_t> wipes = {});

}  // namespace tacet::lock_faults
