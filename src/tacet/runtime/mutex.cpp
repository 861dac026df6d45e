#include "tacet/runtime/mutex.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <list>
#include <mutex>
#include <thread>

#include "tacet/base/detail/names.hpp"
#include "tacet/base/detail/random.hpp"
#include "tacet/base/error.hpp"
#include "tacet/protocol/catalogue.hpp"
#include "tacet/protocol/exclusion/contract.hpp"
#include "tacet/protocol/exclusion/timed_lock.hpp"
#include "tacet/protocol/quorum/quorums.hpp"
#include "tacet/runtime/lock_driver.hpp"

namespace tacet {
namespace {

using Clock = std::chrono::steady_clock;
using Tick = runtime::LockDriver::Tick;
using exclusion::TimedLock;

constexpr auto for_ever = std::chrono::hours(24 * 365 * 100);
constexpr auto longest_pause = std::chrono::milliseconds(5);

std::string describe(const MutexOptions& options) {
  return "a Mutex that runs " + options.algorithm + " with " + options.quorums +
         " quorums and a delay bound of " + std::to_string(options.delay_bound.count()) + " us";
}

Transport& with_threads(Transport& transport) {
  if (transport.allows_threads()) return transport;
  throw UsageError(
      "tacet::Mutex answers other ranks from a background thread: call MPI_Init_thread with "
      "MPI_THREAD_MULTIPLE");
}

AnyAlgorithm find_lock(const std::string& name) {
  const std::vector<AnyAlgorithm> locks = algorithms_for(exclusion::Contract::name);
  const auto found = std::ranges::find(locks, name, NameOfEntry());
  if (found != locks.end()) return *found;
  std::vector<std::string> names = names_of(locks);
  names.emplace_back("or one of your own after tacet::register_algorithms");
  throw_unknown_name("exclusion algorithm", name, names);
}

runtime::LockDriver make_driver(Channel& channel, const MutexOptions& options) {
  const AnyAlgorithm lock = find_lock(options.algorithm);
  const Needs& needs = lock.info.needs;
  if (needs.bounded_delay && options.delay_bound <= Tick(0)) {
    throw UsageError(options.algorithm +
                     " is safe only if no message is ever late; state delay_bound to use it");
  }
  if (lock.type->handlers.stored) throw UsageError(options.algorithm + " needs a disk, and a Mutex has none");
  runtime::Driver::Place place{.self = static_cast<NodeId>(channel.rank()),
                               .size = static_cast<NodeId>(channel.size()),
                               .delay_bound = static_cast<Ticks>(options.delay_bound.count())};
  const quorum::Kind& quorums = quorum::find_kind(options.quorums);
  if (needs.quorums) place.quorum = quorum::build(quorums, channel.size())[channel.rank()];
  for (Rank rank = 0; needs.links && rank < channel.size(); ++rank) {
    if (rank != channel.rank()) place.neighbours.push_back(static_cast<NodeId>(rank));
  }
  return {channel, lock, std::move(place)};
}

}  // namespace

// Lines up this rank's threads, and drives a TimedLock for the first of them.
class Mutex::State {
 public:
  State(Transport& transport, const MutexOptions& options)
      : transport_(with_threads(transport)),
        messages_(transport),
        meetings_(transport),
        driver_(make_driver(messages_, options)),
        try_patience_(options.try_patience),
        random_(transport.rank()) {
    // Ranks that ran different algorithms, or different quorums, could both hold the lock.
    transport.declare(describe(options));
    for (Idler idler(transport); !transport.agreed();) idler.pause();
    barrier(meetings_);
    driver_.start();
    messages_.serve_in_background([this] { serve(); });
    const std::scoped_lock lock(mutex_);
    watch_timer();
  }

  ~State() {
    if (std::uncaught_exceptions() > exceptions_at_start_) {
      transport_.fail_after_unwinding("an exception destroyed a Mutex");
    } else if (holder() != std::thread::id()) {
      transport_.fail("a Mutex was destroyed while it was locked");
    } else {
      ending_run_on_error([this] { barrier(meetings_); });
    }
    messages_.stop_serving();
  }

  bool lock_until(Clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    if (!take_turn(lock, deadline)) return false;
    try {
      if (await_grant(lock, deadline)) return true;
    } catch (const std::exception& error) {
      transport_.fail(error.what());
      end_turn();
      throw;
    }
    end_turn();
    return false;
  }

  // Rivals that each hold one lock and try the other's, as std::lock does, must not give up in step.
  std::chrono::duration<double> try_patience() {
    const std::scoped_lock lock(mutex_);
    return try_patience_ * (1 + random_.fraction());
  }

  void unlock() {
    const std::scoped_lock lock(mutex_);
    if (first_caller() != std::this_thread::get_id()) {
      throw UsageError("this thread does not hold the Mutex that it is unlocking");
    }
    end_turn();
    // Guards call this from their destructors. The next lock() reports the error.
    ending_run_on_error([this] {
      driver_.give(TimedLock::Unlock{});
      watch_timer();
    });
  }

  std::uint64_t messages_sent() {
    const std::scoped_lock lock(mutex_);
    return driver_.messages_sent();
  }

 private:
  struct Caller {
    std::thread::id thread = std::this_thread::get_id();
    std::condition_variable its_turn;
  };

  std::thread::id holder() {
    const std::scoped_lock lock(mutex_);
    return first_caller();
  }

  std::thread::id first_caller() const {
    return callers_.empty() ? std::thread::id() : callers_.front().thread;
  }

  // This rank's own threads go one at a time, in the order that they came.
  bool take_turn(std::unique_lock<std::mutex>& lock, Clock::time_point deadline) {
    if (first_caller() == std::this_thread::get_id()) throw UsageError("this thread already holds the Mutex");
    const auto self = callers_.emplace(callers_.end());
    if (self->its_turn.wait_until(lock, deadline, [&] { return callers_.begin() == self; })) return true;
    callers_.erase(self);
    return false;
  }

  void end_turn() {
    callers_.pop_front();
    if (!callers_.empty()) callers_.front().its_turn.notify_one();
  }

  // The caller serves the channel itself, which saves waking another thread for the grant.
  bool await_grant(std::unique_lock<std::mutex>& lock, Clock::time_point deadline) {
    if (transport_.failed()) driver_.pump();  // Throws, even if the grant would need no message.
    driver_.give(TimedLock::Lock{});
    for (Idler idler(transport_); !driver_.holds();) {
      const bool stepped = driver_.pump();
      if (driver_.holds()) break;
      const auto left = deadline - Clock::now();
      if (left <= Clock::duration(0)) {
        driver_.give(TimedLock::GiveUp{});
        break;
      }
      if (stepped) {
        idler.reset();
      } else {
        lock.unlock();
        idler.pause(std::min<Clock::duration>(left, longest_pause));
        lock.lock();
      }
    }
    watch_timer();
    return driver_.holds();
  }

  void watch_timer() {
    if (driver_.has_timer()) messages_.call_back();
  }

  void serve() {
    const std::scoped_lock lock(mutex_);
    while (driver_.pump()) {
    }
    watch_timer();
  }

  void ending_run_on_error(const auto& action) noexcept {
    try {
      action();
    } catch (const std::exception& error) {
      transport_.fail(error.what());
    }
  }

  Transport& transport_;
  Channel messages_;
  Channel meetings_;
  int exceptions_at_start_ = std::uncaught_exceptions();

  std::mutex mutex_;
  runtime::LockDriver driver_;
  std::list<Caller> callers_;  // The first holds the lock, or awaits the grant.
  std::chrono::microseconds try_patience_;
  Random random_;
};

Mutex::Mutex(Transport& transport, const MutexOptions& options)
    : state_(std::make_unique<State>(transport, options)) {}

Mutex::~Mutex() = default;

void Mutex::lock() { lock_within(for_ever); }

bool Mutex::try_lock() { return lock_within(state_->try_patience()); }

void Mutex::unlock() { state_->unlock(); }

std::uint64_t Mutex::messages_sent() const { return state_->messages_sent(); }

bool Mutex::lock_within(std::chrono::duration<double> timeout) {
  timeout = std::clamp<std::chrono::duration<double>>(timeout, {}, for_ever);
  return state_->lock_until(Clock::now() + std::chrono::duration_cast<Clock::duration>(timeout));
}

}  // namespace tacet
