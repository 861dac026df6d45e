#include "tacet/runtime/mutex.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <list>
#include <mutex>
#include <thread>

#include "tacet/base/error.hpp"
#include "tacet/base/random.hpp"
#include "tacet/runtime/exclusion_driver.hpp"

namespace tacet {
namespace {

using Clock = std::chrono::steady_clock;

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

}  // namespace

// The algorithms cannot withdraw a request. One that times out stays in line: the next caller takes it over,
// or its grant is released the moment it comes.
class Mutex::State {
 public:
  State(Transport& transport, const MutexOptions& options)
      : transport_(with_threads(transport)),
        messages_(transport),
        meetings_(transport),
        driver_(runtime::ExclusionDriver::make(messages_, options)),
        try_patience_(options.try_patience),
        random_(transport.rank()) {
    // Ranks that ran different algorithms, or different quorums, could both hold the lock.
    transport.declare(describe(options));
    for (Idler idler(transport); !transport.agreed();) idler.pause();
    barrier(meetings_);
    messages_.serve_in_background([this] { serve(); });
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
    ending_run_on_error([this] { release(); });
  }

  std::uint64_t messages_sent() {
    const std::scoped_lock lock(mutex_);
    return driver_->messages_sent();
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
    if (transport_.failed()) driver_->step();  // Throws, even if the grant would need no message.
    wanted_ = true;
    if (!std::exchange(requested_, true)) driver_->acquire();
    for (Idler idler(transport_); !driver_->granted();) {
      const bool stepped = driver_->step();
      const auto left = deadline - Clock::now();
      if (driver_->granted()) break;
      if (left <= Clock::duration(0)) {
        wanted_ = false;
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
    return wanted_;
  }

  void watch_timer() {
    if (driver_->has_timer()) messages_.call_back();
  }

  void release() {
    wanted_ = requested_ = false;
    driver_->release();
    watch_timer();
  }

  void serve() {
    const std::scoped_lock lock(mutex_);
    while (driver_->step()) {
      if (driver_->granted() && !wanted_) release();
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
  std::unique_ptr<runtime::ExclusionDriver> driver_;
  std::list<Caller> callers_;  // The first holds the lock, or awaits the grant.
  bool requested_ = false;     // From acquire() until release().
  bool wanted_ = false;        // A caller awaits the grant, or has it.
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
