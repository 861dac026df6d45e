#pragma once

// The agent inside a program: the same as `tacet agent`, on a thread of its own.

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tacet/lock/client.hpp"

namespace tacet {

// Each field is the option of `tacet agent` with the same name.
struct AgentConfig {
  // The only member, with no network. Instead of `peers`.
  bool standalone = false;
  // HOST:PORT of every voting member, in any order.
  std::vector<std::string> peers;
  // Where this member listens. Empty for a non-voting agent.
  std::string listen;
  // Which of `peers` this is, where `listen` does not tell.
  std::string advertise;
  // Required of a member, and its own alone.
  std::string state_dir;
  // Required off loopback.
  std::string key_file;
  // If set, other processes are served here too.
  std::string socket;
  std::string socket_group;
  // All agents of a cluster must agree on these two.
  std::chrono::nanoseconds max_lease = std::chrono::seconds(60);
  std::chrono::nanoseconds max_round_trip = std::chrono::milliseconds(500);
  // Every token exceeds this.
  std::uint64_t token_floor = 0;
  // Gets each line of the log, on a thread of its own. If it blocks, lines are dropped and counted, and
  // ~LockMember waits a second for it and then leaves it running.
  std::function<void(const std::string&)> log;
};

class LockMember {
 public:
  // Returns at once; requests wait until a majority is up. Throws UsageError.
  explicit LockMember(const AgentConfig& config);
  LockMember(const LockMember&) = delete;
  LockMember& operator=(const LockMember&) = delete;
  // Stops in good order. A lock that is still held through it is lost when its lease runs low.
  ~LockMember();

  LockClient client();

  // As `tacet init`: this cluster is new, so it need not wait out `max_lease`. Throws UsageError if it is
  // not.
  void init();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace tacet
