#pragma once

#include <optional>

#include "tacet/lock/agent/clients.hpp"
#include "tacet/lock/agent/driver.hpp"
#include "tacet/lock/agent/local_socket.hpp"

namespace tacet::lock {

// One host's part of the lock: a voter, if it is a member, and the way in for the host's clients.
class Agent {
 public:
  // Serves while `loop` runs, and that must not run again once this is gone. Throws UsageError.
  Agent(net::Loop& loop, const AgentConfig& config);
  Agent(const Agent&) = delete;
  Agent& operator=(const Agent&) = delete;
  ~Agent() = default;

  Clients& clients() { return clients_; }
  Driver& driver() { return driver_; }
  Log& log() { return log_; }

  // Ends this run in good order, after the loop has stopped. Without it the next start is as after a crash.
  void stop();

 private:
  Log log_;
  LocalSocket socket_;  // Before the driver, whose state may share a directory's parents with it.
  Driver driver_;
  Clients clients_;
  std::optional<net::Acceptor> acceptor_;
};

}  // namespace tacet::lock
