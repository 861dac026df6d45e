#include "tacet/net/loop.hpp"

#include <algorithm>
#include <asio/basic_signal_set.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <cstdint>
#include <utility>

#include "tacet/net/engine.hpp"

namespace tacet::net {

Loop::Loop() : engine_(std::make_unique<Engine>()) {}
Loop::~Loop() = default;

void Loop::run() { engine_->context.run(); }
bool Loop::poll_one() { return engine_->context.poll_one() > 0; }
bool Loop::run_one(std::chrono::nanoseconds timeout) { return engine_->context.run_one_for(timeout) > 0; }
void Loop::stop() { engine_->context.stop(); }

void Loop::post(std::function<void()> callback) {
  asio::post(engine_->context, [this, callback = std::move(callback)] {
    const Turn turn(*this);
    callback();
  });
}

void Loop::on_signal(std::initializer_list<int> signals, std::function<void(int)> callback) {
  auto set = std::make_shared<asio::basic_signal_set<Engine::Executor>>(engine_->context);
  for (const int signal : signals) set->add(signal);
  set->async_wait([this, set, callback = std::move(callback)](const std::error_code& error, int signal) {
    const Turn turn(*this);
    if (!error) callback(signal);
  });
}

void Loop::run_deferred() {
  // Work may add to the list, or strike from it, so no iterator would stay valid.
  for (std::size_t done = 0; done < deferred_.size();) {
    if (Deferred* const deferred = std::exchange(deferred_[done++], nullptr)) {
      deferred->requested_ = false;
      deferred->work_();
    }
  }
  deferred_.clear();
}

Deferred::~Deferred() {
  if (requested_)
    std::replace(loop_.deferred_.begin(), loop_.deferred_.end(), this, static_cast<Deferred*>(nullptr));
}

struct Timer::State {
  using Clock = std::chrono::steady_clock;

  Loop* loop;
  std::function<void()> callback;
  asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Loop::Engine::Executor> timer;
  // Asio cannot recall a wait that has already expired, so each carries its number.
  std::uint64_t starts = 0;
};

Timer::Timer(Loop& loop, std::function<void()> callback)
    : state_(std::make_shared<State>(State{.loop = &loop,
                                           .callback = std::move(callback),
                                           .timer = decltype(State::timer)(loop.engine().context)})) {}

Timer::~Timer() { cancel(); }

void Timer::start(std::chrono::nanoseconds delay) {
  state_->timer.expires_after(delay);
  state_->timer.async_wait([state = state_, start = ++state_->starts](const std::error_code& /*error*/) {
    const Loop::Turn turn(*state->loop);
    if (start == state->starts) state->callback();
  });
}

void Timer::cancel() {
  ++state_->starts;
  state_->timer.cancel();
}

}  // namespace tacet::net
