#pragma once

#include <chrono>
#include <functional>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <vector>

namespace tacet::net {

class Deferred;

// Waits for sockets, timers and signals, and runs their callbacks.
//
// Everything attached to a loop is used in turns. Each callback is one turn, and any other thread may take a
// turn of its own with `Loop::Turn`, so it can send without waking the loop's thread. What a turn sends to
// one peer leaves in one write when the turn ends. The loop must outlive what is attached to it.
class Loop {
 public:
  // Exclusive use of the loop's objects. Callbacks already have it, and must not take it again.
  class Turn {
   public:
    explicit Turn(Loop& loop) : loop_(loop), lock_(loop.mutex_) {}
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    Turn(Turn&&) = delete;
    Turn& operator=(Turn&&) = delete;
    ~Turn() { loop_.run_deferred(); }

   private:
    Loop& loop_;
    std::scoped_lock<std::mutex> lock_;
  };

  Loop();
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  Loop(Loop&&) = delete;
  Loop& operator=(Loop&&) = delete;
  ~Loop();

  // Any thread may call these five, outside a turn; post() and stop() also inside one.

  // Runs callbacks until stop(). An exception from a callback passes through.
  void run();
  // Runs a callback that is ready, and says whether there was one.
  bool poll_one();
  // Waits for one callback and runs it. False if `timeout` passed first.
  bool run_one(std::chrono::nanoseconds timeout);
  void post(std::function<void()> callback);
  void stop();

  // Calls `callback` with the first of `signals` to arrive.
  void on_signal(std::initializer_list<int> signals, std::function<void(int)> callback);

  // Does now what would be done when this turn ends.
  void run_deferred();

  struct Engine;
  Engine& engine() const { return *engine_; }

 private:
  friend class Deferred;

  std::mutex mutex_;
  std::vector<Deferred*> deferred_;
  std::unique_ptr<Engine> engine_;
};

// Work that is done once at the end of a turn, however often the turn asked for it. It must not throw.
class Deferred {
 public:
  Deferred(Loop& loop, std::function<void()> work) : loop_(loop), work_(std::move(work)) {}
  Deferred(const Deferred&) = delete;
  Deferred& operator=(const Deferred&) = delete;
  Deferred(Deferred&&) = delete;
  Deferred& operator=(Deferred&&) = delete;
  ~Deferred();

  void request() {
    if (!requested_) loop_.deferred_.push_back(this);
    requested_ = true;
  }

 private:
  friend class Loop;

  Loop& loop_;
  std::function<void()> work_;
  bool requested_ = false;
};

// Calls back once for each start(). Destroying it cancels the call.
class Timer {
 public:
  Timer(Loop& loop, std::function<void()> callback);
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  Timer(Timer&&) = delete;
  Timer& operator=(Timer&&) = delete;
  ~Timer();

  // Replaces any earlier start.
  void start(std::chrono::nanoseconds delay);
  void cancel();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace tacet::net
