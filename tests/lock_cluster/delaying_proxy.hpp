#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "tacet/lock/local/clock.hpp"

namespace tacet::lock::test {

// Passes TCP connections from one port of 127.0.0.1 to another, and their bytes late. It stands in for netem,
// which needs root and which not every kernel has.
class DelayingProxy {
 public:
  DelayingProxy(const std::string& from, const std::string& to);

  // In each direction, for bytes that arrive from now on.
  void set_delay(Span delay) { delay_ = delay; }
  // Closes every connection, and loses what is on its way.
  void cut() { cut_ = true; }

 private:
  std::atomic<Span> delay_ = 0;
  std::atomic<bool> cut_ = false;
  std::jthread thread_;
};

}  // namespace tacet::lock::test
