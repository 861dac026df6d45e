#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <unordered_map>

#include "tacet/lock/local/clock.hpp"

namespace tacet::lock {

// The agent's log, one line an event. Writing never waits: the sink has a thread of its own, and if it falls
// too far behind, lines are dropped and counted. For one thread at a time.
class Log {
 public:
  explicit Log(std::function<void(const std::string&)> sink);
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  // Gives the sink a second to catch up. A call that has not returned by then is left running, and is the
  // last.
  ~Log();

  void write(const std::string& line) const;

  // For what others can cause at will. In a minute a line shows only a few times, and not twice running, and
  // only so many show in all.
  void write_sparingly(const std::string& line);

 private:
  class Queue;

  void end_minute();

  std::shared_ptr<Queue> queue_;  // None without a sink.
  std::thread thread_;

  Time minute_ends_ = 0;
  std::unordered_map<std::string, int> shown_;
  int shown_in_all_ = 0;
  std::string last_shown_;
  std::uint64_t left_out_ = 0;
};

}  // namespace tacet::lock
