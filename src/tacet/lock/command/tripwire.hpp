#pragma once

// KILL that the kernel sends when the supervisor dies, so that no process need survive to send it.

#include <sys/types.h>

#include <array>
#include <map>

#include "tacet/lock/local/clock.hpp"
#include "tacet/net/descriptor.hpp"

namespace tacet::lock {

// Kills its target if every process that has this ends without destroying it.
class Tripwire {
 public:
  // `target` is a process, or minus a process group, or 0 for nothing.
  explicit Tripwire(pid_t target);
  Tripwire(const Tripwire&) = delete;
  Tripwire& operator=(const Tripwire&) = delete;
  ~Tripwire() { disarm(); }

  // Also disarms the copies that fork has made.
  void disarm();

 private:
  std::array<net::Descriptor, 2> ends_;
};

// One for the command's group, and one for each group or process outside it from when that is first seen.
class Tripwires {
 public:
  // `group` is 0 if the command shares its caller's.
  void begin(pid_t group);

  Time due() const { return due_; }
  void follow_descendants();

 private:
  pid_t group_ = 0;
  Time began_ = 0;
  Time due_ = never;
  std::map<pid_t, Tripwire> by_target_;
};

}  // namespace tacet::lock
