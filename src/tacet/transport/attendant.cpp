#include "tacet/transport/attendant.hpp"

#include <utility>

#include "tacet/transport/switchboard.hpp"

namespace tacet::transport {

void Attendant::add(Line& line, std::function<void()> serve) {
  const std::scoped_lock lock(changing_, serving_);
  if (!thread_.joinable()) {
    stopping_ = false;
    thread_ = std::thread([this] { run(); });
  }
  functions_[line.id] = std::move(serve);
  switchboard_.attend(line);
}

void Attendant::remove(Line& line) noexcept {
  const std::scoped_lock changing(changing_);
  {
    const std::scoped_lock serving(serving_);
    functions_.erase(line.id);
    if (!functions_.empty() || !thread_.joinable()) return;
  }
  stopping_ = true;
  switchboard_.nudge();
  thread_.join();
}

bool Attendant::stand_in() {
  if (!switchboard_.has_due()) return false;
  const std::unique_lock lock(serving_, std::try_to_lock);
  return lock && serve_due();
}

void Attendant::run() {
  for (Idler idler(transport_, Idler::Role::background); !stopping_ && !transport_.failed();) {
    std::unique_lock lock(serving_);
    const bool served = serve_due();
    lock.unlock();
    const bool rank_polls = switchboard_.was_polled();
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

bool Attendant::serve_due() {
  try {
    const bool any_packets = switchboard_.take_due(due_);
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
