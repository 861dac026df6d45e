#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "tacet/lock/local/claims.hpp"

namespace tacet::lock {

// Claims for many threads. A thread that waits for a lock reads the socket itself, so a grant wakes it with
// no thread in between; others that wait meanwhile sleep until it has news for them or leaves. When nobody
// waits, a background thread looks in now and then, to follow a restarted agent and to report losses.
class SharedClaims {
 public:
  // What became of a request. Only one with a token needs a release.
  struct Answer {
    ClaimId id = 0;
    lease::Token token = 0;
    Ending ending = Ending::busy;
    std::string reason;
  };

  // The background thread ends with the last copy of the result.
  static std::shared_ptr<SharedClaims> start(std::function<Channel()> connect);

  explicit SharedClaims(std::function<Channel()> connect);

  Answer acquire(Acquire request);
  void release(ClaimId id);
  bool held(ClaimId id);
  Time valid_until(ClaimId id);
  void on_loss(ClaimId id, std::function<void()> callback);

 private:
  using Guard = std::unique_lock<std::mutex>;

  void wait_for_answer(Guard& guard, const Claim& claim);
  void advance();
  void catch_up(Guard& guard, ClaimId id);
  Time next_look() const;
  void alert_watcher();
  void watch();
  void report_losses(Guard& guard);
  void stop();

  std::mutex mutex_;
  Claims claims_;
  bool reading_ = false;  // A thread is waiting on the socket, and nobody else may read from it.
  std::unordered_map<ClaimId, std::condition_variable*> sleepers_;

  std::unordered_map<ClaimId, std::function<void()>> callbacks_;
  std::deque<ClaimId> lost_;
  ClaimId calling_back_ = 0;
  std::condition_variable called_back_;

  std::condition_variable wake_watcher_;
  Time watcher_due_ = never;
  bool stopping_ = false;
  std::thread watcher_;
};

}  // namespace tacet::lock
