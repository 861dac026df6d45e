#include "tacet/protocol/lease/client.hpp"

#include <algorithm>
#include <utility>

namespace tacet::lease {
namespace {

using Command = Claim::Command;
using Stage = Claim::Stage;
using local::Ending;

// A command that has not heeded TERM is killed just before the end of the lease as its holder counts it,
// which with equal clocks is a sixth of the lease before a rival can enter.
Time kill_at(const Claim& claim) { return claim.ticket.valid_until - (claim.ticket.lease / 60); }

}  // namespace

template <class Kind>
void Client::send(Kind&& call, Out& out) const {
  if (connected()) out.send(0, std::forward<Kind>(call));
}

void Client::on(const Site& site, local::Acquire request, Out& out) {
  if (request.name.empty() || request.name.size() > local::longest_name) {
    throw UsageError("a lock's name is 1 to " + std::to_string(local::longest_name) + " bytes long");
  }
  const Time now = time_at(site);
  // An agent that is away gets as long to come back as if it had stopped just now.
  if (outage_ && claims_.empty()) outage_ = Outage{now, now};
  request.id = ++last_claim_;
  Claim& claim = claims_.try_emplace(claims_.end(), request.id)->second;
  claim.wait_until = after(now, request.wait);
  claim.request = std::move(request);
  ask(now, claim, out);
}

void Client::on(const Site& /*site*/, local::Release release, Out& out) {
  const auto found = claims_.find(release.id);
  ensure(found != claims_.end(), "only a claim that is open is released");
  Claim& claim = found->second;
  const bool was_granted = claim.ticket.token != 0;
  claim.unused = release.unused = release.unused || !was_granted;
  if (was_granted || claim.stage == Stage::waiting) send(release, out);
  if (was_granted && (release.confirm || !connected())) {
    claim.stage = Stage::releasing;
    claim.command = Command::none;
    watch(claim);
  } else {
    forget(found);
  }
}

void Client::on(const Site& /*site*/, local::Explain explain, Out& out) {
  claims_.at(explain.id).waiting.reset();
  send(explain, out);
}

// The client may have been paused since it took the grant.
void Client::on(const Site& site, Start start, Out& out) {
  on_timer(site, out);
  Claim& claim = claims_.at(start.id);
  if (claim.stage == Stage::held) claim.command = Command::run;
}

void Client::on(const Site& /*site*/, Abort abort, Out& /*out*/) {
  const auto found = claims_.find(abort.id);
  if (found != claims_.end() && found->second.command != Command::none) found->second.command = Command::kill;
}

void Client::on(const Site& /*site*/, Garbled garbled, Out& /*out*/) {
  garbled_ = std::move(garbled.why);
  next_deadline_ = 0;
}

void Client::link_up(const Site& site, NodeId /*agent*/, Out& out) {
  outage_.reset();
  for (auto& [id, claim] : claims_) {
    if (claim.stage == Stage::waiting) ask(time_at(site), claim, out);
    if (claim.ticket.token != 0) send(local::Resume{.id = id, .ticket = claim.ticket}, out);
    if (claim.stage == Stage::releasing)
      send(local::Release{.id = id, .confirm = true, .unused = claim.unused}, out);
  }
}

void Client::link_down(const Site& site, NodeId /*agent*/, Out& /*out*/) {
  const Time now = time_at(site);
  if (connected()) next_deadline_ = 0;
  const Time since = outage_ ? outage_->since : now;
  outage_ =
      Outage{since, now + std::clamp((now - since) / 4, patience_.shortest_redial, patience_.longest_redial)};
}

void Client::on_timer(const Site& site, Out& out) {
  const Time now = time_at(site);
  accept_grants(now, out);
  if (now >= next_deadline_) apply_deadlines(now, out);
}

void Client::hear(Time now, Claim& claim, local::Granted& granted, Out& out) {
  if (claim.stage != Stage::waiting) return;
  claim.ticket = std::move(granted.ticket);
  if (granted.at < claim.asked_at || granted.at > now) {
    end(claim, Ending::refused, "the agent's clock is not ours: they are in different time namespaces", out);
    return;
  }
  claim.stage = Stage::granted;
  granted_.push_back(granted.id);
}

// A command that is being stopped keeps the deadline that it was given.
void Client::hear(Time /*now*/, Claim& claim, local::Extended& extended, Out& /*out*/) {
  if (claim.ticket.token == 0 || claim.command == Command::terminate) return;
  claim.ticket.valid_until = std::max(claim.ticket.valid_until, extended.valid_until);
  claim.ticket.receipts = std::move(extended.receipts);
  watch(claim);
}

void Client::hear(Time now, Claim& claim, local::Ended& ended, Out& out) {
  if (ended.lapsed) {
    claim.ticket.valid_until = std::min(claim.ticket.valid_until, now);
    watch(claim);
  }
  if (claim.stage == Stage::granted) {
    ask_again(now, claim, out);
  } else if (claim.stage == Stage::waiting && ended.ending == Ending::no_majority &&
             claim.wait_until == never) {
    ask(now, claim, out);  // Its minimum hold could not be recorded.
  } else if (claim.stage == Stage::held) {
    end(claim, Ending::lost, std::move(ended.reason), out);
  } else if (claim.stage == Stage::waiting && ended.ending != Ending::lost) {
    end(claim, ended.ending, std::move(ended.reason), out);
  }
}

void Client::hear(Time /*now*/, Claim& claim, local::Released& released, Out& /*out*/) {
  if (claim.stage == Stage::releasing) forget(claims_.find(released.id));
}

void Client::hear(Time /*now*/, Claim& claim, local::Waiting& waiting, Out& /*out*/) {
  claim.request.stamp = waiting.stamp;
  claim.waiting = std::move(waiting);
}

void Client::ask(Time now, Claim& claim, Out& out) {
  claim.asked_at = now;
  if (claim.wait_until != never) claim.request.wait = std::max<Span>(claim.wait_until - now, 0);
  send(claim.request, out);
  watch(claim);
}

void Client::ask_again(Time now, Claim& claim, Out& out) {
  send(local::Release{.id = claim.request.id, .unused = true}, out);
  claim.stage = Stage::waiting;
  claim.ticket = {};
  ask(now, claim, out);
}

// A grant may have lain in the socket until its lease was gone, so the time left is checked on entry.
void Client::accept_grants(Time now, Out& out) {
  for (const local::ClaimId id : granted_) {
    const auto found = claims_.find(id);
    if (found == claims_.end() || found->second.stage != Stage::granted) continue;
    Claim& claim = found->second;
    if (now >= claim.give_up_at()) {
      ask_again(now, claim, out);
      continue;
    }
    claim.stage = Stage::held;
    claim.asked_at = 0;
    claim.wait_until = never;
    out.changed.push_back(id);
    watch(claim);
  }
  granted_.clear();
}

void Client::apply_deadlines(Time now, Out& out) {
  std::erase_if(claims_, [&](const auto& entry) {
    return entry.second.stage == Stage::releasing && now >= deadline(entry.second);
  });
  const auto silence = [&] {
    if (!garbled_.empty()) return garbled_;
    return std::string(connected() ? "the agent does not answer" : "the agent has stopped");
  };
  Time next = never;
  for (auto& [id, claim] : claims_) {
    if (now >= deadline(claim) && claim.stage == Stage::waiting) {
      send(local::Release{.id = id, .unused = true}, out);
      end(claim, Ending::no_agent, silence(), out);
    } else if (now >= deadline(claim) && claim.stage == Stage::held) {
      end(claim, Ending::lost, connected() ? "no majority renewed its lease in time" : silence(), out);
    }
    if (claim.command == Command::terminate && now >= kill_at(claim)) claim.command = Command::kill;
    next = std::min(next, deadline(claim));
  }
  next_deadline_ = next;
}

void Client::end(Claim& claim, Ending ending, std::string reason, Out& out) {
  claim.stage = Stage::ended;
  claim.ending = ending;
  claim.reason = std::move(reason);
  if (claim.command == Command::run) claim.command = Command::terminate;
  out.changed.push_back(claim.request.id);
  watch(claim);
}

Time Client::deadline(const Claim& claim) const {
  switch (claim.stage) {
    case Stage::waiting:
      if (!garbled_.empty()) return 0;
      return std::min(after(claim.wait_until, patience_.answer),
                      outage_ ? after(outage_->since, patience_.restart) : never);
    case Stage::granted:
    case Stage::held:
      return claim.give_up_at();
    case Stage::releasing:
      return claim.ticket.valid_until;
    case Stage::ended:
      break;
  }
  return claim.command == Command::terminate ? kill_at(claim) : never;
}

// With many claims the bound is left early, which costs one sweep, and not a search at each renewal.
void Client::watch(const Claim& claim) {
  next_deadline_ = claims_.size() == 1 ? deadline(claim) : std::min(next_deadline_, deadline(claim));
}

void Client::forget(Claims::iterator claim) {
  claims_.erase(claim);
  if (claims_.empty()) next_deadline_ = never;
}

}  // namespace tacet::lease
