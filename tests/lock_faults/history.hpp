#pragma once

// What the clients of the fault test share, in one mapped file: a resource that enforces fencing tokens, and
// a record of every grant. Clients are killed and frozen at any instant, so nothing here takes a lock.

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tacet::lock_faults {

// A counter that refuses any token below the highest that it has seen.
class Resource {
 public:
  std::optional<std::uint64_t> read(std::uint64_t token);
  bool write(std::uint64_t token, std::uint64_t value);
  std::uint64_t value() const;

 private:
  std::atomic<std::uint64_t> token_and_value_ = 0;
};

// Times are nanoseconds on the one clock of the machine. Its holder keeps it up to date.
struct Grant {
  std::int64_t entered = 0;  // Written last: 0 marks a record that a kill left unfinished.
  std::int64_t last_seen = 0;
  // It was promised the lock until this time at least. 0 if it cannot know, as for the child of `tacet lock`.
  std::int64_t promised = 0;
  std::uint64_t token = 0;
  // The value that the resource took from it, if any.
  std::uint64_t wrote = 0;
  std::int32_t process = 0;
  bool shared = false;
  // It once stood still for as long as a holder is given to stop.
  bool frozen = false;
  bool fenced_off = false;
  bool lost = false;
  bool finished = false;
};

class History {
 public:
  // Creates the file if there is none. The mapping lasts as long as the process.
  static History& open(const std::string& path);

  Grant& append();
  std::span<const Grant> grants() const { return {grants_, size_}; }

  Resource resource;

 private:
  static constexpr std::size_t capacity = std::size_t{1} << 23U;
  std::atomic<std::size_t> size_;
  Grant grants_[capacity];
};

struct Audit {
  std::uint64_t grants = 0;
  std::uint64_t updates = 0;
  std::uint64_t lost = 0;
  std::uint64_t killed = 0;
  std::uint64_t fenced_off = 0;
  // Overlaps with a holder that was frozen past its lease: the only kind allowed.
  std::uint64_t frozen_overlaps = 0;
  std::vector<std::string> faults;
};

Audit audit(std::span<const Grant> history, std::uint64_t final_value);

}  // namespace tacet::lock_faults
