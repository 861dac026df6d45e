#include "tacet/transport/progress_thread.hpp"

#include <utility>

#include "tacet/transport/multiplexer.hpp"

namespace tacet::transport {

void ProgressThread::add(ChannelState& channel, std::function<void()> serve) {
  const std::scoped_lock lock(changing_, serving_);
  if (!thread_.joinable()) {
    stopping_ = false;
    thread_ = std::thread([this] { run(); });
  }
  functions_[channel.id] = std::move(serve);
  multiplexer_.serve_in_background(channel);
}

void ProgressThread::remove(ChannelState& channel) noexcept {
  const std::scoped_lock changing(changing_);
  {
    const std::scoped_lock serving(serving_);
    functions_.erase(channel.id);
    if (!functions_.empty() || !thread_.joinable()) return;
  }
  stopping_ = true;
  multiplexer_.wake();
  thread_.join();
}

bool ProgressThread::help() {
  if (!multiplexer_.has_due()) return false;
  const std::unique_lock lock(serving_, std::try_to_lock);
  return lock && serve_due();
}

void ProgressThread::run() {
  for (Idler idler(transport_, Idler::Role::background); !stopping_ && !transport_.failed();) {
    std::unique_lock lock(serving_);
    const bool served = serve_due();
    lock.unlock();
    const bool rank_polls = multiplexer_.was_polled();
    if (served) {
      idler.reset();
    } else if (rank_polls) {
      // The rank is taking its own frames. Being woken for each would only slow it and its senders.
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    } else if (!stopping_) {
      idler.pause();
    }
  }
}

bool ProgressThread::serve_due() {
  try {
    const bool any_packets = multiplexer_.take_due(due_);
    for (const std::uint64_t id : due_) {
      if (const auto found = functions_.find(id); found != functions_.end()) found->second();
    }
    return any_packets;
  } catch (...) {
    transport_.fail(describe_current_exception());
    return false;
  }
}

}  // namespace tacet::transport
