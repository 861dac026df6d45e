#pragma once

#include <functional>
#include <map>
#include <string>

#include "tacet/lock/agent/log.hpp"
#include "tacet/lock/local/mark.hpp"
#include "tacet/net/loop.hpp"

namespace tacet::lock {

// Commands whose supervisors were killed. Each keeps its lock for as long as any process bears its mark.
class Orphans {
 public:
  Orphans(net::Loop& loop, Log& log);

  // Calls `release` once the command is gone. `who` is for the log.
  void adopt(Mark mark, std::string who, std::function<void()> release);

 private:
  struct Command {
    std::string who;
    std::function<void()> release;
    pid_t survivor = 0;  // While this one lives there is no need to search for others.
    bool alive = true;
  };

  void look();
  void search();

  Log& log_;
  std::multimap<Mark, Command> commands_;
  net::Timer timer_;
};

}  // namespace tacet::lock
