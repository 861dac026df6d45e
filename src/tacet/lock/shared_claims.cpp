#include "tacet/lock/shared_claims.hpp"

#include <array>
#include <cerrno>

#include "tacet/lock/local/thread.hpp"

namespace tacet::lock {

namespace {

using Stage = Claim::Stage;

constexpr std::chrono::milliseconds shortest_pause{1};

}  // namespace

std::shared_ptr<SharedClaims> SharedClaims::start(std::function<Channel()> connect) {
  // The thread has a share of its own, because a callback may let go of the users' last one.
  auto shared = std::make_shared<SharedClaims>(std::move(connect));
  shared->watcher_ = background_thread([shared] { shared->watch(); });
  return {shared.get(), [shared](SharedClaims* claims) { claims->stop(); }};
}

SharedClaims::SharedClaims(std::function<Channel()> connect)
    : claims_(std::move(connect), {.label = program_invocation_short_name}) {}

SharedClaims::Answer SharedClaims::acquire(Acquire request) {
  Guard guard(mutex_);
  const ClaimId id = claims_.acquire(std::move(request));
  const Claim& claim = claims_.at(id);
  wait_for_answer(guard, claim);
  if (claim.stage == Stage::held || claim.ending == Ending::lost) {
    alert_watcher();
    return {.id = id, .token = claim.ticket.token};
  }
  Answer answer{.ending = claim.ending, .reason = claim.reason};
  claims_.release(id);
  alert_watcher();
  return answer;
}

void SharedClaims::wait_for_answer(Guard& guard, const Claim& claim) {
  const ClaimId id = claim.request.id;
  while (claim.stage == Stage::waiting) {
    if (reading_) {
      std::condition_variable news;
      sleepers_.emplace(id, &news);
      news.wait(guard);
      sleepers_.erase(id);
      continue;
    }
    std::array watched{claims_.interest()};
    const Time due = claims_.next_due();
    reading_ = true;
    guard.unlock();
    await(watched, due);
    guard.lock();
    reading_ = false;
    advance();
  }
  if (!reading_ && !sleepers_.empty()) sleepers_.begin()->second->notify_one();
}

void SharedClaims::release(ClaimId id) {
  std::function<void()> callback;  // Destroyed last, with the mutex free, since it may own other locks.
  Guard guard(mutex_);
  if (auto entry = callbacks_.extract(id)) callback = std::move(entry.mapped());
  if (std::this_thread::get_id() != watcher_.get_id())
    called_back_.wait(guard, [&] { return calling_back_ != id; });
  claims_.release(id);
  alert_watcher();
}

bool SharedClaims::held(ClaimId id) {
  Guard guard(mutex_);
  catch_up(guard, id);
  return claims_.at(id).stage == Stage::held;
}

Time SharedClaims::valid_until(ClaimId id) {
  Guard guard(mutex_);
  catch_up(guard, id);
  return claims_.at(id).ticket.valid_until;
}

// After a pause of the whole process the lease may look older than it is, or the stage newer.
void SharedClaims::catch_up(Guard& guard, ClaimId id) {
  const Claim& claim = claims_.at(id);
  while (claim.stage == Stage::held && now() >= claim.give_up_at()) {
    if (reading_) {
      called_back_.wait_for(guard, shortest_pause);
    } else {
      advance();
    }
  }
}

void SharedClaims::on_loss(ClaimId id, std::function<void()> callback) {
  const Guard guard(mutex_);
  callbacks_[id].swap(callback);
  if (claims_.at(id).stage == Stage::held) return;
  lost_.push_back(id);
  wake_watcher_.notify_one();
}

void SharedClaims::advance() {
  claims_.advance();
  for (const ClaimId id : claims_.take_changed()) {
    if (const auto sleeper = sleepers_.find(id); sleeper != sleepers_.end()) {
      sleeper->second->notify_one();
    } else if (callbacks_.contains(id)) {
      lost_.push_back(id);
      wake_watcher_.notify_one();
    }
  }
}

Time SharedClaims::next_look() const {
  if (claims_.idle()) return never;
  const Time time = now();
  return claims_.has_unsent() ? time : std::min(claims_.next_due(), time + longest_sleep);
}

void SharedClaims::alert_watcher() {
  if (next_look() < watcher_due_) wake_watcher_.notify_one();
}

void SharedClaims::watch() {
  Guard guard(mutex_);
  for (bool was_idle = true;;) {
    if (!reading_ && !claims_.idle()) advance();
    report_losses(guard);
    if (stopping_) return;
    // It lingers before it sleeps for good, so that a run of short locks does not wake it for each.
    if (std::exchange(was_idle, claims_.idle()) && claims_.idle()) {
      watcher_due_ = never;
      wake_watcher_.wait(guard);
      was_idle = false;
    } else {
      const auto pause = std::max<std::chrono::nanoseconds>(sleep_before(next_look()), shortest_pause);
      watcher_due_ = now() + (pause - shortest_pause).count();
      wake_watcher_.wait_for(guard, pause);
    }
  }
}

void SharedClaims::report_losses(Guard& guard) {
  for (; !lost_.empty(); lost_.pop_front()) {
    auto entry = callbacks_.extract(lost_.front());
    if (!entry || !entry.mapped()) continue;
    calling_back_ = entry.key();
    guard.unlock();
    entry.mapped()();
    entry = {};
    guard.lock();
    calling_back_ = 0;
    called_back_.notify_all();
  }
}

void SharedClaims::stop() {
  {
    const Guard guard(mutex_);
    stopping_ = true;
    wake_watcher_.notify_one();
  }
  if (std::this_thread::get_id() == watcher_.get_id()) {
    watcher_.detach();
  } else {
    watcher_.join();
  }
}

}  // namespace tacet::lock
