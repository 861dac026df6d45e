#pragma once

// One client of one lock, on any of the systems compared. Each uses the fastest recipe known for it.

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

#include "tacet/lock/client.hpp"

namespace tacet::bench {

inline constexpr int members = 3;

class Lock {
 public:
  Lock() = default;
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  virtual ~Lock() = default;

  virtual void lock() = 0;
  virtual void unlock() = 0;
};

struct Target {
  std::string name;
  // Which server to talk to, where there is a choice.
  int member = 0;
  // Differs between the clients of a run.
  int client = 0;
};

enum class RedisWait : std::uint8_t { spin, jitter, blpop };

// The ports are those of servers.sh.
std::unique_ptr<Lock> etcd_lock(const Target& target);
std::unique_ptr<Lock> zookeeper_lock(const Target& target);
std::unique_ptr<Lock> postgres_lock();
// With several servers it is Redlock.
std::unique_ptr<Lock> redis_lock(const Target& target, int servers, RedisWait wait);
std::unique_ptr<Lock> tacet_lock(const Target& target, LockClient client);

// Both use files in the current folder.
LockClient agent_client(int member);
// The member starts with the first call, and stops with the process or with stop_embedded_members().
LockClient embedded_client(int member);
void stop_embedded_members();

inline void require(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error(what);
}

}  // namespace tacet::bench
