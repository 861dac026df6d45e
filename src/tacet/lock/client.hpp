#pragma once

// A lock that spans hosts, taken through this host's agent.

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "tacet/lock/detail/errors.hpp"

namespace tacet {

namespace lock {
struct Channel;
class SharedClaims;
}  // namespace lock

struct LockOptions {
  bool shared = false;
  // How long others wait if this host dies. Zero means 10 s, or the cluster's longest if that is less.
  std::chrono::nanoseconds lease{0};
  // Others stay out for this long from entry, even after a release.
  std::chrono::nanoseconds hold_at_least{0};
};

// A lock that was granted. It is renewed in the background, and released when this is destroyed.
class Hold {
 public:
  Hold(Hold&& other) noexcept = default;
  Hold& operator=(Hold&& other) noexcept;
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold() { release(); }

  // The fencing token. An exclusive one exceeds every earlier token of the lock, and a shared one every
  // earlier exclusive one.
  std::uint64_t token() const { return token_; }

  // False for good once the lock is released or lost. A lock counts as lost while time_left() is still a
  // sixth of its lease, so there is time to stop before anyone else can enter.
  bool held() const;

  // How long it is certain that nobody else can enter.
  std::chrono::nanoseconds time_left() const;

  // Calls `callback` once, on a background thread, when the lock is lost or if it has been. It replaces an
  // earlier one. It must not throw, and should be quick: the callbacks of one client run in turn.
  void on_loss(std::function<void()> callback);

  // Waits for a callback that is running on another thread; none starts afterwards.
  void release() noexcept;

 private:
  friend class LockClient;
  Hold(std::shared_ptr<lock::SharedClaims> claims, std::uint64_t id, std::uint64_t token)
      : claims_(std::move(claims)), id_(id), token_(token) {}

  std::shared_ptr<lock::SharedClaims> claims_;
  std::uint64_t id_;
  std::uint64_t token_;
};

// One connection to an agent. Any number of threads may use it and its copies at once. Each call is a request
// of its own, so two threads exclude each other, and a thread that asks twice waits for itself.
//
// Every call throws UsageError for a bad name or lease, and NoAgent if the agent has gone and stays away.
class LockClient {
 public:
  // An empty path means what it does for `tacet lock`: $TACET_SOCKET, or the default.
  explicit LockClient(const std::string& socket = {});

  // Waits as long as it takes, for the holder and for a majority.
  [[nodiscard]] Hold acquire(const std::string& name, const LockOptions& options = {});

  // Empty only if somebody else has the lock. Throws NoMajority if that could not be found out.
  [[nodiscard]] std::optional<Hold> try_acquire(const std::string& name, const LockOptions& options = {});
  [[nodiscard]] std::optional<Hold> try_acquire_for(const std::string& name, std::chrono::nanoseconds timeout,
                                                    const LockOptions& options = {});

 private:
  friend class LockMember;
  explicit LockClient(std::function<lock::Channel()> connect);

  std::shared_ptr<lock::SharedClaims> claims_;
};

}  // namespace tacet
