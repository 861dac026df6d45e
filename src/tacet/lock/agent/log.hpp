#pragma once

#include <functional>
#include <string>
#include <unordered_map>

#include "tacet/lock/local/clock.hpp"

namespace tacet::lock {

// The agent's log, one line an event. For one thread at a time.
class Log {
 public:
  explicit Log(std::function<void(const std::string&)> sink) : sink_(std::move(sink)) {}

  void write(const std::string& line) const;

  // For what others can cause at will: each line shows once a minute, and only so many in all.
  void write_sparingly(const std::string& line);

 private:
  std::function<void(const std::string&)> sink_;
  std::unordered_map<std::string, Time> recent_;
};

}  // namespace tacet::lock
