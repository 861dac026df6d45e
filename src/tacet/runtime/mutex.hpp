#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include "tacet/transport/transport.hpp"

namespace tacet {

struct MutexOptions {
  // One of tacet's locks, or one given to register_algorithms(). The same on every rank.
  std::string algorithm = "ricart-agrawala";
  // For `maekawa`.
  std::string quorums = "billiard";
  // How long `try_lock()` waits for answers. It cannot learn that the lock is free without asking.
  std::chrono::microseconds try_patience = std::chrono::milliseconds(50);
  // For an algorithm that takes silence for consent, which is refused without it: a promise that every
  // message is delivered and handled within this time. If the promise is broken, two ranks can hold the lock.
  std::chrono::microseconds delay_bound{0};
};

// A lock that one thread of one rank holds at a time. It meets the standard's TimedLockable, so it works with
// std::scoped_lock and std::unique_lock.
//
// Every rank creates it, in the same order as its other mutexes, mailboxes and detectors. A background thread
// answers the other ranks while this one computes, so MPI must provide MPI_THREAD_MULTIPLE. After a failure
// on any rank, locking throws PeerError.
class Mutex {
 public:
  explicit Mutex(Transport& transport, const MutexOptions& options = {});
  Mutex(const Mutex&) = delete;
  Mutex& operator=(const Mutex&) = delete;
  // Goes on answering until every rank has destroyed its mutex.
  ~Mutex();

  void lock();
  bool try_lock();
  void unlock();

  template <class Rep, class Period>
  bool try_lock_for(std::chrono::duration<Rep, Period> timeout) {
    return lock_within(timeout);
  }
  template <class Clock, class Duration>
  bool try_lock_until(std::chrono::time_point<Clock, Duration> deadline) {
    return lock_within(deadline - Clock::now());
  }

  // How many messages this rank has sent to others for this mutex.
  std::uint64_t messages_sent() const;

 private:
  class State;

  bool lock_within(std::chrono::duration<double> timeout);

  std::unique_ptr<State> state_;
};

}  // namespace tacet
