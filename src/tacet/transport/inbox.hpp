#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>

#include "tacet/transport/transport.hpp"

namespace tacet::transport {

// Frames that other threads have delivered to one rank.
class Inbox {
 public:
  void push(Packet frame);
  // One thread at a time.
  bool pop(Packet& frame);
  std::uint64_t arrivals() const { return arrivals_; }
  // Waits until the count of arrivals is not `seen`, or for `limit`, or until a `notify` finds `enough` true.
  void wait(std::uint64_t seen, std::chrono::nanoseconds limit, const std::function<bool()>& enough = {});
  void notify();

 private:
  static constexpr std::size_t cache_line_bytes = 64;

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Packet> shared_;
  alignas(cache_line_bytes) std::atomic<std::uint64_t> arrivals_ = 0;
  // The reader takes all the shared frames at once, and so seldom meets a writer.
  alignas(cache_line_bytes) std::deque<Packet> taken_;
  std::uint64_t popped_ = 0;
};

}  // namespace tacet::transport
