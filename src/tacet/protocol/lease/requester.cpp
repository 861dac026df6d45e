#include "tacet/protocol/lease/requester.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace tacet::lease {
namespace {

bool is_majority(const Config& config, MemberSet members) {
  return std::popcount(members) >= config.majority();
}

Peer first_of(MemberSet members) { return static_cast<Peer>(std::countr_zero(members)); }

MemberSet rest_of(MemberSet members) { return members & (members - 1); }

Span renewal_period(const Config& config, const Ticket& ticket) {
  return std::max(ticket.lease / renewals_per_lease, config.timer_step);
}

}  // namespace

RequestId Requester::acquire(const Turn& turn, Ask ask) {
  const RequestId id{turn.config.run, ++serial_};
  Pending& request = requests_[id];
  request.ticket.name = std::move(ask.name);
  request.ticket.place = {ask.stamp, id};
  request.ticket.mode = ask.mode;
  request.ticket.lease = ask.lease;
  request.ticket.who = std::move(ask.who);
  request.hold_at_least = ask.hold_at_least;
  request.attempt = ask.wait == 0;
  request.last_round = request.attempt;
  request.wait_until = after(turn.now, ask.wait);

  // An agent that only asks sees no other requests, so it must learn the stamp that puts it last.
  const bool knows_stamp = turn.config.is_member() || ask.stamp != 0;
  if (knows_stamp && is_majority(turn.config, turn.links)) {
    join_queues(turn, request);
  } else {
    request.stage = Stage::probing;
    begin_round(turn, request);
  }
  return id;
}

void Requester::adopt(const Turn& turn, const Ticket& ticket) {
  const RequestId id = ticket.place.id;
  observe(ticket.place.stamp, ticket.token);
  const bool seen_before = id.run == turn.config.run || !adopted_.insert(id).second;
  const auto [at, is_new] = requests_.try_emplace(id);
  Pending& request = at->second;
  if (is_new) {
    request.ticket = ticket;
    request.stage = Stage::holding;
    request.epoch = held_epoch;
    request.proposal = ticket.token;
  }
  request.released = false;
  // A request that this run knew, and that is gone, has been released, whatever its ticket says.
  const bool was_released = is_new && seen_before;
  if (was_released || request.stage != Stage::holding || turn.now >= request.ticket.valid_until) {
    lose(turn, request);
    return;
  }
  begin_round(turn, request);
}

void Requester::release(const Turn& turn, RequestId id) {
  Pending* request = find(id);
  if (request == nullptr) return;
  if (request->ticket.token != 0 && turn.now < request->ticket.hold_until) {
    request->released = true;
    schedule(turn, *request);
  } else {
    finish(turn, *request);
  }
}

void Requester::withdraw_waiters(const Turn& turn) {
  for (auto next = requests_.begin(); next != requests_.end();) {
    const Pending& request = (next++)->second;
    if (request.ticket.token == 0) finish(turn, request);
  }
}

void Requester::on(const Turn& turn, Peer from, const Vote& vote) {
  observe(0, vote.upto);
  Pending* request = find(vote.id);
  if (request == nullptr || vote.epoch != request->epoch || vote.sent > turn.now) return;
  if (request->stage != Stage::waiting && request->stage != Stage::holding) return;
  Ballot& ballot = request->ballots.at(from);
  if (vote.sent < ballot.sent) return;
  ballot = {vote.sent, vote.above, vote.upto};
  request->voted |= only(from);
  request->refused &= ~only(from);
  request->held &= ~only(from);

  if (request->stage == Stage::holding) {
    extend(turn, *request);
  } else {
    note_answer(turn, *request, from, vote.sent);
    try_to_enter(turn, *request);
  }
  // A vote may come long after the request, as at the end of a long wait. Only a new one will do.
  const bool too_old = (fresh_votes(turn, *request) & only(from)) == 0;
  if (too_old && vote.epoch == request->epoch && vote.sent == request->last_sent) {
    send(turn, *request);
  }
  schedule(turn, *request);
}

void Requester::on(const Turn& turn, Peer from, const Queued& queued) {
  observe(queued.clock, 0);
  Pending* request = find(queued.id);
  if (request == nullptr || queued.epoch != request->epoch || request->ticket.token != 0) return;
  note_answer(turn, *request, from, queued.sent);
  if (request->stage == Stage::probing) {
    if (is_majority(turn.config, request->answered)) join_queues(turn, *request);
    return;
  }
  if (queued.sent >= request->round_began) {
    request->refused |= only(from);
    if (queued.held) request->held |= only(from);
  }
  if (!queued.holder.empty()) request->holder = queued.holder;
  if (!give_up_if_decided(turn, *request)) schedule(turn, *request);
}

void Requester::on(const Turn& turn, Peer from, const Inquire& inquire) {
  const RequestId id = inquire.place.id;
  Pending* request = find(id);
  if (request == nullptr) {
    // Its release was lost. Its token is forgotten, but was no higher than the highest.
    if (id.run == turn.config.run || adopted_.contains(id)) {
      turn.send(from, Release{inquire.name, inquire.place, highest_});
    }
  } else if (request->stage == Stage::holding) {
    send(turn, *request);
  } else if (request->stage == Stage::waiting) {
    request->watched = request->watched || !inquire.yield;
    if (inquire.yield && inquire.epoch == request->epoch) {
      disown_votes(*request);
      send(turn, *request, true);
    }
  }
}

void Requester::observe(std::uint64_t stamp, Token token) {
  clock_ = std::max(clock_, stamp);
  highest_ = std::max(highest_, token);
}

// All members are asked again, since a vote from the new one counts only with others as fresh.
void Requester::link_up(const Turn& turn) {
  for (auto& [id, request] : requests_) {
    if (request.stage != Stage::lost) send(turn, request);
  }
}

void Requester::tick(const Turn& turn) {
  if (turn.now < next_tick()) return;
  std::vector<RequestId> due;
  for (const auto& [time, id] : timers_) {
    if (time > turn.now) break;
    due.push_back(id);
  }
  resting_until_ = turn.now + turn.config.timer_step;
  for (const RequestId id : due) serve_timer(turn, requests_.at(id));
}

Time Requester::next_tick() const {
  return timers_.empty() ? never : std::max(timers_.begin()->first, resting_until_);
}

const Ticket* Requester::ticket(RequestId id) const {
  const auto found = requests_.find(id);
  return found == requests_.end() ? nullptr : &found->second.ticket;
}

std::vector<Ticket> Requester::tickets() const {
  std::vector<Ticket> all;
  all.reserve(requests_.size());
  for (const auto& [id, request] : requests_) all.push_back(request.ticket);
  return all;
}

WaitView Requester::waiting(const Config& config, MemberSet links, RequestId id) const {
  const auto found = requests_.find(id);
  if (found == requests_.end()) return {};
  const Pending& request = found->second;
  const MemberSet missing = config.everyone() & (request.silent | ~links);
  const bool has_majority =
      request.stage != Stage::probing && is_majority(config, config.everyone() & ~missing);
  return {has_majority, missing, has_majority ? request.holder : std::string()};
}

void Requester::send(const Turn& turn, Pending& request, bool quietly) {
  const Ticket& ticket = request.ticket;
  Intent intent = quietly && !request.last_round ? Intent::wait_quietly : Intent::wait;
  if (request.attempt) intent = Intent::attempt;
  if (request.stage == Stage::probing) intent = Intent::probe;
  const Span keep = ticket.hold_until > turn.now ? ticket.hold_until - turn.now : 0;
  request.last_sent = turn.now;
  turn.send_to_each(turn.config.everyone(),
                    Request{ticket.name, ticket.place, ticket.mode, intent, request.epoch, request.proposal,
                            ticket.lease, keep, turn.now, ticket.who});
}

void Requester::disown_votes(Pending& request) {
  ++request.epoch;
  request.voted = 0;
  request.refused = 0;
  request.ballots = {};
}

MemberSet Requester::fresh_votes(const Turn& turn, const Pending& request) {
  if (!turn.config.guards.check_time_on_entry) return request.voted;
  Span window = turn.config.longest_round_trip;
  // Nobody enters with less than half of its lease left.
  if (request.stage == Stage::waiting) window = std::min(window, request.ticket.lease / 2);
  MemberSet fresh = 0;
  for (MemberSet left = request.voted; left != 0; left = rest_of(left)) {
    if (request.ballots.at(first_of(left)).sent >= turn.now - window) fresh |= only(first_of(left));
  }
  return fresh;
}

MemberSet Requester::vouching(const Pending& request, MemberSet among, Token token) {
  MemberSet found = 0;
  for (MemberSet left = among; left != 0; left = rest_of(left)) {
    const Ballot& ballot = request.ballots.at(first_of(left));
    if (ballot.above < token && token <= ballot.upto) found |= only(first_of(left));
  }
  return found;
}

// The lease runs from the latest sending that a majority of `votes` has answered.
Time Requester::lease_end(const Turn& turn, const Pending& request, MemberSet votes) {
  Time start = turn.config.guards.check_time_on_entry ? 0 : turn.now;
  for (MemberSet left = votes; left != 0; left = rest_of(left)) {
    const Time sent = request.ballots.at(first_of(left)).sent;
    int as_late = 0;
    for (MemberSet other = votes; other != 0; other = rest_of(other)) {
      if (request.ballots.at(first_of(other)).sent >= sent) ++as_late;
    }
    if (as_late >= turn.config.majority()) start = std::max(start, sent);
  }
  return start + request.ticket.lease - turn.config.drift_over(request.ticket.lease);
}

void Requester::note_answer(const Turn& turn, Pending& request, Peer from, Time sent) {
  if (sent < request.round_began) return;
  request.answered |= only(from);
  request.silent &= ~only(from);
  if (request.last_round && request.stage == Stage::waiting && request.heard_at == never &&
      is_majority(turn.config, request.answered)) {
    request.heard_at = turn.now;
  }
}

void Requester::extend(const Turn& turn, Pending& request) {
  Ticket& ticket = request.ticket;
  // Voters renew anyone who claims to hold, which is safe only because a lapse is final.
  if (turn.now >= ticket.valid_until) {
    lose(turn, request);
    return;
  }
  const MemberSet votes = fresh_votes(turn, request);
  if (!is_majority(turn.config, votes)) return;
  const Time end = lease_end(turn, request, votes);
  const Span length = ticket.lease - turn.config.drift_over(ticket.lease);
  if (end >= request.round_began + length) request.answered = votes;
  if (end <= ticket.valid_until) return;
  ticket.valid_until = end;
  if (!request.released) {
    turn.out.events.push_back({Outcome::extended, ticket.place.id, ticket.token, end});
  }
}

void Requester::lose(const Turn& turn, Pending& request) {
  request.stage = Stage::lost;
  const Ticket& ticket = request.ticket;
  if (!request.released) {
    turn.out.events.push_back({Outcome::lost, ticket.place.id, ticket.token, ticket.valid_until});
  }
}

void Requester::begin_round(const Turn& turn, Pending& request, bool quietly) {
  request.round_began = turn.now;
  request.answered = 0;
  request.refused = 0;
  send(turn, request, quietly);
  schedule(turn, request);
}

void Requester::join_queues(const Turn& turn, Pending& request) {
  if (request.ticket.place.stamp == 0) request.ticket.place.stamp = ++clock_;
  request.stage = Stage::waiting;
  request.proposal = ++highest_;
  disown_votes(request);
  begin_round(turn, request, true);
}

void Requester::try_to_enter(const Turn& turn, Pending& request) {
  const MemberSet votes = fresh_votes(turn, request);
  if (!is_majority(turn.config, votes)) return;
  Token needed = 0;
  for (MemberSet left = votes; left != 0; left = rest_of(left)) {
    const Ballot& ballot = request.ballots.at(first_of(left));
    needed = std::max(needed, ballot.above + 1);
    const MemberSet agreed = vouching(request, votes, ballot.upto);
    if (is_majority(turn.config, agreed)) {
      enter(turn, request, ballot.upto, agreed);
      return;
    }
  }
  if (!turn.config.guards.majority_holds_token) {
    enter(turn, request, needed, votes);
  } else if (needed > request.proposal) {
    // A voter has seen a higher token. A majority must hold the new one before anyone uses it.
    request.proposal = needed;
    observe(0, needed);
    send(turn, request, true);
  }
}

void Requester::enter(const Turn& turn, Pending& request, Token token, MemberSet votes) {
  Ticket& ticket = request.ticket;
  ticket.token = token;
  ticket.valid_until = lease_end(turn, request, votes);
  ticket.hold_until = request.hold_at_least > 0 ? turn.now + request.hold_at_least : 0;
  request.stage = Stage::holding;
  request.proposal = token;
  disown_votes(request);
  request.epoch = held_epoch;
  request.answered = votes;
  request.last_round = false;
  observe(0, token);
  turn.out.events.push_back({Outcome::granted, ticket.place.id, token, ticket.valid_until});
  if (request.watched || request.hold_at_least > 0) begin_round(turn, request);
}

bool Requester::give_up_if_decided(const Turn& turn, Pending& request) {
  if (!request.last_round) return false;
  const Config& config = turn.config;
  const bool heard = request.heard_at != never;
  const Span waited = turn.now - (heard ? request.heard_at : request.round_began);
  // An attempt leaves only for a proven holder, or rivals for a free lock could all leave.
  const MemberSet against = request.attempt ? request.held : request.refused;
  const MemberSet out_of_reach = against | (config.everyone() & ~turn.links);
  const bool beaten = against != 0 && std::popcount(out_of_reach) >= config.blocking();
  // A holder that is frozen or dead proves nothing, yet has the lock until its lease ends.
  const bool blocked = request.refused != 0 && waited >= config.patience / 2;

  const bool busy = heard && (beaten || blocked);
  if (!busy && waited < config.patience) return false;
  turn.out.events.push_back({busy ? Outcome::busy : Outcome::no_majority, request.ticket.place.id});
  finish(turn, request);
  return true;
}

void Requester::serve_timer(const Turn& turn, Pending& request) {
  if (request.released && turn.now >= request.ticket.hold_until) {
    finish(turn, request);
    return;
  }
  if (request.ticket.token != 0) {
    if (request.stage == Stage::holding && turn.now >= request.ticket.valid_until) lose(turn, request);
    if (request.stage == Stage::holding) repeat_or_renew(turn, request);
  } else if (!request.last_round && turn.now >= request.wait_until) {
    request.last_round = true;
    begin_round(turn, request);
  } else if (give_up_if_decided(turn, request)) {
    return;
  } else {
    repeat_or_renew(turn, request);
  }
  schedule(turn, request);
}

void Requester::repeat_or_renew(const Turn& turn, Pending& request) {
  const Config& config = turn.config;
  // Silence is what a quiet request asks for, so the first repeat says nothing of the members.
  const bool was_quiet = request.last_sent == request.round_began && request.answered == 0;
  if (!was_quiet) request.silent = config.everyone() & ~request.answered;

  const bool answered = is_majority(config, request.answered);
  if (answered && !request.last_round) {
    begin_round(turn, request);
  } else if (request.stage == Stage::waiting && !request.last_round &&
             turn.now - request.round_began >= config.patience) {
    // Cut off from a majority, it would still take the votes that others need to make theirs.
    request.stage = Stage::probing;
    disown_votes(request);
    begin_round(turn, request);
  } else {
    send(turn, request);
  }
}

Time Requester::next_duty(const Turn& turn, const Pending& request) {
  const Config& config = turn.config;
  const Ticket& ticket = request.ticket;
  const Time hold_ends = request.released ? ticket.hold_until : never;
  if (request.stage == Stage::lost) return hold_ends;

  const Span period = renewal_period(config, ticket);
  const bool entered = request.stage == Stage::holding;
  const bool should_enter = !entered && is_majority(config, request.voted);
  const bool round_done = is_majority(config, request.answered) && !request.last_round && !should_enter;
  // The pause grows with the silence, so that many requests do not flood a network in trouble.
  const Span pause = std::min(std::max(config.resend, (request.last_sent - request.round_began) / 4),
                              std::max(period / 2, config.timer_step));
  const Time send_at = round_done ? request.round_began + period : request.last_sent + pause;
  if (entered) return std::min({send_at, ticket.valid_until, hold_ends});
  if (!request.last_round) return std::min(send_at, request.wait_until);
  if (request.heard_at == never) return std::min(send_at, request.round_began + config.patience);
  const Time blocked_at = request.heard_at + config.patience / 2;
  return std::min(send_at, blocked_at > turn.now ? blocked_at : request.heard_at + config.patience);
}

void Requester::schedule(const Turn& turn, Pending& request) {
  const Time due = next_duty(turn, request);
  if (due == request.due) return;
  auto timer = timers_.extract({std::exchange(request.due, due), request.ticket.place.id});
  if (timer.empty()) {
    timers_.emplace(due, request.ticket.place.id);
  } else {
    timer.value().first = due;
    timers_.insert(std::move(timer));
  }
}

void Requester::finish(const Turn& turn, const Pending& request) {
  const Ticket& ticket = request.ticket;
  const RequestId id = ticket.place.id;
  if (ticket.place.stamp != 0) {
    turn.send_to_each(turn.config.everyone(), Release{ticket.name, ticket.place, ticket.token});
  }
  timers_.erase({request.due, id});
  requests_.erase(id);
  if (requests_.empty()) resting_until_ = 0;
}

Requester::Pending* Requester::find(RequestId id) {
  const auto found = requests_.find(id);
  return found == requests_.end() ? nullptr : &found->second;
}

}  // namespace tacet::lease
