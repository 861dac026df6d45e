#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include "tacet/net/loop.hpp"
#include "tacet/transport/inbox.hpp"

namespace tacet::transport {

// An event loop whose callbacks fill an inbox, run by whichever thread wants the next frame.
//
// Waking a thread takes longer than a message does between two nearby hosts. So a waiter runs the loop
// itself, and the thread that keeps the links alive steps in only while nobody else does. One thread leads at
// a time; other waiters follow the inbox.
class SharedLoop {
 public:
  using Clock = std::chrono::steady_clock;

  // `on_error` gets what a callback throws, on the thread that leads.
  explicit SharedLoop(std::function<void(std::string)> on_error) : on_error_(std::move(on_error)) {}

  net::Loop& loop() { return loop_; }
  Inbox& inbox() { return inbox_; }

  // Delivers a frame from outside the loop.
  void deliver(Packet frame);

  // These return once the inbox's count of arrivals is not `seen`, or at `end`. The first keeps the core, and
  // looks at least once.
  void spin(std::uint64_t seen, Clock::time_point end);
  void sleep(std::uint64_t seen, Clock::time_point end);

  // For the background thread. Runs one callback, unless a waiter has been here since the last call.
  bool stand_by();

 private:
  bool lead(const auto& action);

  std::function<void(std::string)> on_error_;
  Inbox inbox_;
  net::Loop loop_;
  net::Timer alarm_{loop_, [] {}};
  std::atomic<bool> led_ = false;
  std::atomic<bool> leader_sleeps_ = false;
  std::atomic<bool> wanted_ = false;
  std::atomic<int> followers_ = 0;
};

}  // namespace tacet::transport
