#pragma once

#include <functional>
#include <map>

#include "tacet/lock/local/mark.hpp"
#include "tacet/net/loop.hpp"
#include "tacet/protocol/lease/agent.hpp"

namespace tacet::lock {

// Follows, by their marks, the commands that have outlived their `tacet lock`.
class Orphans {
 public:
  struct Events {
    // It is called again when that process has gone and another is left.
    std::function<void(pid_t survivor)> found;
    std::function<void()> gone;  // The last event.
  };

  explicit Orphans(net::Loop& loop);

  // Replaces what was followed for that client.
  void follow(lease::Session client, Mark mark, Events events);
  void forget(lease::Session client) { commands_.erase(client); }
  // It otherwise looks ten times a second.
  void look();

 private:
  struct Command {
    Mark mark = 0;
    Events events;
    pid_t survivor = 0;  // While this one lives there is no need to search for others.
  };

  std::map<lease::Session, Command> commands_;
  net::Timer timer_;
};

}  // namespace tacet::lock
