#pragma once

#include <functional>
#include <optional>
#include <string>
#include <thread>

#include "tacet/lock/agent/log.hpp"
#include "tacet/lock/agent/state_file.hpp"
#include "tacet/net/descriptor.hpp"
#include "tacet/net/loop.hpp"

namespace tacet::lock {

// A member's state directory. Writes happen on another thread, so a slow disk delays no renewal.
class Store {
 public:
  // Takes the directory for this agent alone. Throws UsageError if its state is damaged or another's.
  // `troubled` is told when writes fail or stall, and with an empty text when that is over.
  Store(net::Loop& loop, std::string directory, std::string self, Log& log,
        std::function<void(const std::string&)> troubled);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  // What was found at the start, or last written.
  const lease::Stored& stored() const { return state_.stored; }

  // Tries until it works, and then calls `done` from the loop. One write at a time.
  void write(lease::Stored stored, std::function<void()> done);

  // Writes on this thread, after any write that is under way. The loop must not run again.
  void write_last(lease::Stored stored);

 private:
  void load();
  void attempt();
  void report(const std::string& trouble);
  void on_attempt(const std::string& failure);

  net::Loop& loop_;
  Log& log_;
  std::string directory_;
  net::Descriptor claim_;
  StateFile state_;
  StateFile writing_;
  std::function<void()> done_;
  std::function<void(const std::string&)> troubled_;
  std::string trouble_;
  net::Timer retry_;
  net::Timer stalled_;
  std::thread writer_;
};

// Makes `path` and its parents, giving `mode` to the last if it is new. Returns an errno, or 0.
int make_directories(const std::string& path, unsigned mode);

}  // namespace tacet::lock
