#include "tacet/lock/local/claims.hpp"

#include "tacet/lock/detail/errors.hpp"
#include "tacet/lock/local/socket_path.hpp"

namespace tacet::lock {
namespace {

using Stage = Claim::Stage;

// How long waiters give their agent to come back.
constexpr Span restart_allowance = 10 * second;

// A working agent ends a limited wait well within this much after the limit.
constexpr Span answer_allowance = 5 * second;

}  // namespace

Claims::Claims(std::function<Channel()> connect, std::string label)
    : connect_(std::move(connect)), label_(std::move(label)) {
  label_.resize(std::min(label_.size(), longest_label));
  try {
    this->connect();
  } catch (const AgentAway&) {
    // A request gives it as long to come back as if it had stopped a moment later.
    disconnected_at_ = reconnect_at_ = now();
  }
}

ClaimId Claims::acquire(Acquire request) {
  if (request.name.empty() || request.name.size() > longest_name) {
    throw UsageError("a lock's name is 1 to " + std::to_string(longest_name) + " bytes long");
  }
  if (!garbled_.empty()) throw NoAgent(garbled_);
  const Time time = now();
  if (!connection_ && claims_.empty()) disconnected_at_ = reconnect_at_ = time;
  request.id = ++last_id_;
  Claim& claim = claims_[request.id];
  claim.wait_until = lease::after(time, request.wait);
  claim.request = std::move(request);
  ask(claim, time);
  flush();
  return claim.request.id;
}

void Claims::release(ClaimId id, bool confirm) {
  Claim& claim = claims_.at(id);
  const bool was_granted = claim.ticket.token != 0;
  if (was_granted || claim.stage == Stage::waiting) {
    queue(Release{.id = id, .confirm = confirm});
    flush();
  }
  if (was_granted && (confirm || !connection_)) {
    claim.stage = Stage::releasing;
    next_deadline_ = std::min(next_deadline_, deadline(claim));
  } else {
    claims_.erase(id);
  }
}

void Claims::explain(ClaimId id) {
  claims_.at(id).waiting.reset();
  queue(Explain{id});
  flush();
}

void Claims::advance() {
  // Replies first: a client that was paused may find that its agent went on renewing.
  receive();
  const Time time = now();
  if (!connection_ && time >= reconnect_at_) reconnect(time);
  renew_stale_grants(time);
  if (time >= next_deadline_) apply_deadlines(time);
  flush();
}

pollfd Claims::interest() const {
  return connection_ && garbled_.empty() ? connection_->interest() : pollfd{.fd = -1};
}

Time Claims::next_due() const {
  return connection_ ? next_deadline_ : std::min(next_deadline_, reconnect_at_);
}

void Claims::connect() {
  connection_.emplace(connect_());
  ++connections_;
  queue(Introduce{label_});
}

void Claims::reconnect(Time time) {
  // Eager at first, since a lease is running out, and then no more often than is cheap for a thousand
  // waiters.
  reconnect_at_ = time + std::clamp((time - disconnected_at_) / 4, 5 * millisecond, longest_sleep);
  try {
    connect();
  } catch (const NoAgent&) {
    return;
  }
  for (auto& [id, claim] : claims_) {
    if (claim.stage == Stage::waiting) ask(claim, time);
    if (claim.ticket.token != 0) queue(Resume{.id = id, .ticket = claim.ticket});
    if (claim.stage == Stage::releasing) queue(Release{.id = id, .confirm = true});
  }
}

void Claims::ask(Claim& claim, Time time) {
  claim.asked_at = time;
  if (claim.wait_until != never) claim.request.wait = std::max<Span>(claim.wait_until - time, 0);
  queue(claim.request);
  next_deadline_ = std::min(next_deadline_, deadline(claim));
}

void Claims::receive() {
  if (!connection_ || !garbled_.empty()) return;
  const auto dispatch = [this](auto& message) {
    if constexpr (requires { message.id; }) {
      if (const auto found = claims_.find(message.id); found != claims_.end()) on(found->second, message);
    }
  };
  try {
    if (connection_->receive([&](FromAgent& message) { std::visit(dispatch, message); })) return;
    connection_.reset();
    disconnected_at_ = now();
  } catch (const PeerError& error) {
    // Closing would release locks that are still in use. They lapse instead, for want of renewals.
    garbled_ = error.what();
  }
  next_deadline_ = 0;
}

void Claims::on(Claim& claim, Granted& granted) {
  if (claim.stage != Stage::waiting) return;
  claim.ticket = std::move(granted.ticket);
  if (granted.at < claim.asked_at || granted.at > now()) {
    end(claim, Ending::refused, "the agent's clock is not ours: they are in different time namespaces");
    return;
  }
  claim.stage = Stage::held;
  just_granted_.push_back(granted.id);
}

void Claims::on(Claim& claim, Extended& extended) {
  if (claim.ticket.token != 0)
    claim.ticket.valid_until = std::max(claim.ticket.valid_until, extended.valid_until);
}

void Claims::on(Claim& claim, Ended& ended) {
  if (claim.stage == Stage::held) {
    end(claim, Ending::lost, std::move(ended.reason));
  } else if (claim.stage == Stage::waiting && ended.ending != Ending::lost) {
    end(claim, ended.ending, std::move(ended.reason));
  }
}

void Claims::on(Claim& claim, Released& released) {
  if (claim.stage == Stage::releasing) claims_.erase(released.id);
}

void Claims::on(Claim& claim, Waiting& waiting) {
  claim.request.stamp = waiting.stamp;
  claim.waiting = std::move(waiting);
}

// A grant may have lain in the socket until its lease was gone, so the time left is checked on entry.
void Claims::renew_stale_grants(Time time) {
  for (const ClaimId id : just_granted_) {
    Claim& claim = claims_.at(id);
    if (claim.stage == Stage::held && time < claim.give_up_at()) {
      changed_.push_back(id);
      next_deadline_ = std::min(next_deadline_, deadline(claim));
    } else {
      queue(Release{.id = id});
      claim.stage = Stage::waiting;
      claim.ticket = {};
      ask(claim, time);
    }
  }
  just_granted_.clear();
}

void Claims::apply_deadlines(Time time) {
  next_deadline_ = never;
  std::erase_if(claims_, [&](const auto& entry) {
    return entry.second.stage == Stage::releasing && time >= deadline(entry.second);
  });
  const std::string silence = !garbled_.empty() ? garbled_
                              : connection_     ? "the agent does not answer"
                                                : "the agent has stopped";
  for (auto& [id, claim] : claims_) {
    if (time < deadline(claim)) {
      next_deadline_ = std::min(next_deadline_, deadline(claim));
    } else if (claim.stage == Stage::waiting) {
      queue(Release{.id = id});
      end(claim, Ending::no_agent, silence);
    } else {
      end(claim, Ending::lost, connection_ ? "no majority renewed its lease in time" : silence);
    }
  }
}

Time Claims::deadline(const Claim& claim) const {
  switch (claim.stage) {
    case Stage::waiting:
      if (!garbled_.empty()) return 0;
      return std::min(lease::after(claim.wait_until, answer_allowance),
                      connection_ ? never : disconnected_at_ + restart_allowance);
    case Stage::held:
      return claim.give_up_at();
    case Stage::releasing:
      return claim.ticket.valid_until;
    case Stage::ended:
      break;
  }
  return never;
}

void Claims::end(Claim& claim, Ending ending, std::string reason) {
  claim.stage = Stage::ended;
  claim.ending = ending;
  claim.reason = std::move(reason);
  changed_.push_back(claim.request.id);
}

void Claims::queue(const ToAgent& message) {
  if (connection_) connection_->queue(message);
}

void Claims::flush() {
  if (connection_) connection_->flush();
}

}  // namespace tacet::lock
