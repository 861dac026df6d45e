#include "tacet/protocol/lease/requester.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace tacet::lease {
namespace {

Span renewal_period(const Config& config, const Ticket& ticket) {
  return std::max(ticket.lease / renewals_per_lease, config.timer_step);
}

}  // namespace

std::uint32_t Requester::Pending::epoch() const {
  const auto* waiter = std::get_if<Waiter>(&stage);
  return waiter != nullptr ? waiter->epoch : held_epoch;
}

bool Requester::Pending::is_lost() const {
  const auto* holder = std::get_if<Holder>(&stage);
  return holder != nullptr && holder->lost;
}

void Requester::acquire(const Context& context, Ask&& ask) {
  const RequestId id{context.config.run, ++serial_};
  Pending& request = requests_[id];
  request.ticket.name = std::move(ask.name);
  request.ticket.place = {ask.stamp, id};
  request.ticket.mode = ask.mode;
  request.ticket.lease = ask.lease;
  request.ticket.who = std::move(ask.who);
  request.attempt = ask.wait == 0;
  Waiter& waiter = *request.waiter();
  waiter.hold_at_least = ask.hold_at_least;
  waiter.last_round = request.attempt;
  waiter.wait_until = after(context.now, ask.wait);

  // A non-voting agent sees no other requests, so it must learn the stamp that puts it last.
  const bool knows_stamp = context.config.is_member() || ask.stamp != 0;
  if (knows_stamp && is_majority(context.config, context.links)) {
    join_queues(context, request, waiter);
  } else {
    waiter.probing = true;
    begin_round(context, request);
  }
}

void Requester::adopt(const Context& context, const Ticket& ticket) {
  const RequestId id = ticket.place.id;
  observe(ticket.place.stamp, ticket.token);
  const bool seen_before = id.run == context.config.run || !adopted_.insert(id).second;
  const auto [at, is_new] = requests_.try_emplace(id);
  Pending& request = at->second;
  if (is_new) request.ticket = ticket;
  // A request that this run knew, and that is gone, has been released, whatever its ticket says.
  const bool stands = is_new ? !seen_before : request.holder() != nullptr && !request.is_lost();
  Holder& holder = request.stage.emplace<Holder>(Holder{});
  if (stands && context.now < request.ticket.valid_until) {
    begin_round(context, request);
  } else {
    lose(context, request.ticket, holder);
  }
}

void Requester::release(const Context& context, RequestId id) {
  Pending* request = find(id);
  if (request == nullptr) return;
  if (Holder* holder = request->holder(); holder != nullptr && context.now < request->ticket.hold_until) {
    holder->released = true;
    schedule(context, *request);
  } else {
    finish(context, *request);
  }
}

void Requester::withdraw_waiters(const Context& context) {
  for (auto next = requests_.begin(); next != requests_.end();) {
    Pending& request = (next++)->second;
    if (request.waiter() != nullptr) finish(context, request);
  }
}

void Requester::on(const Context& context, Peer from, const Vote& vote) {
  observe(0, vote.upto);
  Pending* request = find(vote.id);
  if (request == nullptr || vote.epoch != request->epoch() || vote.sent > context.now) return;
  Waiter* waiter = request->waiter();
  if (waiter != nullptr ? waiter->probing : request->is_lost()) return;
  Votes::Ballot& ballot = request->votes.ballots.at(from);
  if (vote.sent < ballot.sent) return;
  ballot = {vote.sent, vote.above, vote.upto};
  request->votes.from |= only(from);

  if (waiter != nullptr) {
    waiter->refused &= ~only(from);
    waiter->held &= ~only(from);
    note_answer(context, request->round, *waiter, from, vote.sent);
    try_to_enter(context, *request, *waiter);
  } else {
    extend(context, *request, *request->holder());
  }
  // A vote may come long after the request, as at the end of a long wait. Only a new one will do.
  const bool is_latest = vote.epoch == request->epoch() && vote.sent == request->round.last_sent;
  if (is_latest && (fresh_votes(context, *request) & only(from)) == 0) send(context, *request);
  schedule(context, *request);
}

void Requester::on(const Context& context, Peer from, const Queued& queued) {
  observe(queued.clock, 0);
  Pending* request = find(queued.id);
  Waiter* waiter = request != nullptr ? request->waiter() : nullptr;
  if (waiter == nullptr || queued.epoch != waiter->epoch) return;
  note_answer(context, request->round, *waiter, from, queued.sent);
  if (waiter->probing) {
    if (is_majority(context.config, request->round.answered)) join_queues(context, *request, *waiter);
    return;
  }
  if (queued.sent >= request->round.began) {
    waiter->refused |= only(from);
    if (queued.held) waiter->held |= only(from);
  }
  if (!queued.holder.empty()) waiter->holder = queued.holder;
  if (!give_up_if_decided(context, *request, *waiter)) schedule(context, *request);
}

void Requester::on(const Context& context, Peer from, const Inquire& inquire) {
  const RequestId id = inquire.place.id;
  Pending* request = find(id);
  if (request == nullptr) {
    // Its release was lost. Its token is forgotten, but was no higher than the highest.
    if (id.run == context.config.run || adopted_.contains(id)) {
      context.send(from, Release{inquire.name, inquire.place, highest_});
    }
  } else if (Waiter* waiter = request->waiter(); waiter == nullptr) {
    if (!request->is_lost()) send(context, *request);
  } else if (!waiter->probing) {
    waiter->watched = waiter->watched || !inquire.yield;
    if (inquire.yield && inquire.epoch == waiter->epoch) {
      disown_votes(*request, *waiter);
      send(context, *request, true);
    }
  }
}

void Requester::observe(std::uint64_t stamp, Token token) {
  clock_ = std::max(clock_, stamp);
  highest_ = std::max(highest_, token);
}

// All members are asked again, since a vote from the new one counts only with others as fresh.
void Requester::link_up(const Context& context) {
  for (auto& [id, request] : requests_) {
    if (!request.is_lost()) send(context, request);
  }
}

void Requester::tick(const Context& context) {
  if (context.now < next_tick()) return;
  std::vector<RequestId> due;
  for (const auto& [time, id] : timers_) {
    if (time > context.now) break;
    due.push_back(id);
  }
  resting_until_ = context.now + context.config.timer_step;
  for (const RequestId id : due) {
    Pending& request = requests_.at(id);
    std::visit([&](auto& stage) { on_timer(context, request, stage); }, request.stage);
  }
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
  const auto* waiter = found == requests_.end() ? nullptr : std::get_if<Waiter>(&found->second.stage);
  if (waiter == nullptr) return {};
  const MemberSet missing = config.everyone() & (waiter->silent | ~links);
  const bool has_majority = !waiter->probing && is_majority(config, config.everyone() & ~missing);
  return {has_majority, missing, has_majority ? waiter->holder : std::string()};
}

void Requester::send(const Context& context, Pending& request, bool quietly) {
  const Ticket& ticket = request.ticket;
  const Waiter* waiter = request.waiter();
  Intent intent = quietly && waiter != nullptr && !waiter->last_round ? Intent::wait_quietly : Intent::wait;
  if (request.attempt) intent = Intent::attempt;
  if (waiter != nullptr && waiter->probing) intent = Intent::probe;
  const Token token = waiter != nullptr ? waiter->proposal : ticket.token;
  const Span keep = ticket.hold_until > context.now ? ticket.hold_until - context.now : 0;
  request.round.last_sent = context.now;
  context.send_to_each(context.config.everyone(),
                       Request{ticket.name, ticket.place, ticket.mode, intent, request.epoch(), token,
                               ticket.lease, keep, context.now, ticket.who});
}

void Requester::disown_votes(Pending& request, Waiter& waiter) {
  ++waiter.epoch;
  waiter.refused = 0;
  request.votes = {};
}

MemberSet Requester::fresh_votes(const Context& context, const Pending& request) {
  Span window = context.config.longest_round_trip;
  // Nobody enters with less than half of its lease left.
  if (std::holds_alternative<Waiter>(request.stage)) window = std::min(window, request.ticket.lease / 2);
  return context.config.guards->fresh(request.votes, context.now - window);
}

Time Requester::lease_end(const Context& context, const Pending& request, MemberSet votes) {
  const Time start = context.config.guards->lease_start(context, request.votes, votes);
  return start + request.ticket.lease - context.config.drift_over(request.ticket.lease);
}

void Requester::note_answer(const Context& context, Round& round, Waiter& waiter, Peer from, Time sent) {
  if (sent < round.began) return;
  round.answered |= only(from);
  waiter.silent &= ~only(from);
  if (waiter.last_round && !waiter.probing && waiter.heard_at == never &&
      is_majority(context.config, round.answered)) {
    waiter.heard_at = context.now;
  }
}

void Requester::extend(const Context& context, Pending& request, Holder& holder) {
  Ticket& ticket = request.ticket;
  // Voters renew anyone who claims to hold, which is safe only because a lapse is final.
  if (context.now >= ticket.valid_until) {
    lose(context, ticket, holder);
    return;
  }
  const MemberSet votes = fresh_votes(context, request);
  if (!is_majority(context.config, votes)) return;
  const Time end = lease_end(context, request, votes);
  const Span length = ticket.lease - context.config.drift_over(ticket.lease);
  if (end >= request.round.began + length) request.round.answered = votes;
  if (end <= ticket.valid_until) return;
  ticket.valid_until = end;
  if (!holder.released)
    context.out.notices.push_back({Outcome::extended, ticket.place.id, ticket.token, end});
}

void Requester::lose(const Context& context, const Ticket& ticket, Holder& holder) {
  holder.lost = true;
  if (holder.released) return;
  context.out.notices.push_back({Outcome::lost, ticket.place.id, ticket.token, ticket.valid_until});
}

void Requester::begin_round(const Context& context, Pending& request, bool quietly) {
  request.round = {.began = context.now};
  if (Waiter* waiter = request.waiter()) waiter->refused = 0;
  send(context, request, quietly);
  schedule(context, request);
}

void Requester::join_queues(const Context& context, Pending& request, Waiter& waiter) {
  if (request.ticket.place.stamp == 0) request.ticket.place.stamp = ++clock_;
  waiter.probing = false;
  waiter.proposal = ++highest_;
  disown_votes(request, waiter);
  begin_round(context, request, true);
}

void Requester::try_to_enter(const Context& context, Pending& request, Waiter& waiter) {
  const MemberSet votes = fresh_votes(context, request);
  if (!is_majority(context.config, votes)) return;
  if (const auto entry = context.config.guards->entry(context.config, request.votes, votes)) {
    enter(context, request, *entry);
  } else if (const Token needed = request.votes.next_token(votes); needed > waiter.proposal) {
    // A voter has seen a higher token. A majority must hold the new one before anyone uses it.
    waiter.proposal = needed;
    observe(0, needed);
    send(context, request, true);
  }
}

void Requester::enter(const Context& context, Pending& request, const Guards::Entry& entry) {
  const Span hold = request.waiter()->hold_at_least;
  const bool tells_voters = request.waiter()->watched || hold > 0;
  Ticket& ticket = request.ticket;
  ticket.token = entry.token;
  ticket.valid_until = lease_end(context, request, entry.voters);
  ticket.hold_until = hold > 0 ? context.now + hold : 0;
  request.stage = Holder{};
  request.votes = {};
  request.round.answered = entry.voters;
  observe(0, entry.token);
  context.out.notices.push_back({Outcome::granted, ticket.place.id, entry.token, ticket.valid_until});
  if (tells_voters) begin_round(context, request);
}

bool Requester::give_up_if_decided(const Context& context, Pending& request, const Waiter& waiter) {
  if (!waiter.last_round) return false;
  const Config& config = context.config;
  const bool heard = waiter.heard_at != never;
  const Span waited = context.now - (heard ? waiter.heard_at : request.round.began);
  // An attempt leaves only for a proven holder, or rivals for a free lock could all leave.
  const MemberSet against = request.attempt ? waiter.held : waiter.refused;
  const MemberSet out_of_reach = against | (config.everyone() & ~context.links);
  const bool beaten = against != 0 && std::popcount(out_of_reach) >= config.blocking();
  // A holder that is frozen or dead proves nothing, yet has the lock until its lease ends.
  const bool blocked = waiter.refused != 0 && waited >= config.patience / 2;

  const bool busy = heard && (beaten || blocked);
  if (!busy && waited < config.patience) return false;
  context.out.notices.push_back({busy ? Outcome::busy : Outcome::no_majority, request.ticket.place.id});
  finish(context, request);
  return true;
}

void Requester::on_timer(const Context& context, Pending& request, Waiter& waiter) {
  if (!waiter.last_round && context.now >= waiter.wait_until) {
    waiter.last_round = true;
    begin_round(context, request);
  } else if (!give_up_if_decided(context, request, waiter)) {
    repeat(context, request, waiter);
    schedule(context, request);
  }
}

void Requester::on_timer(const Context& context, Pending& request, Holder& holder) {
  if (holder.released && context.now >= request.ticket.hold_until) {
    finish(context, request);
    return;
  }
  if (!holder.lost && context.now >= request.ticket.valid_until) lose(context, request.ticket, holder);
  if (!holder.lost) {
    is_majority(context.config, request.round.answered) ? begin_round(context, request)
                                                        : send(context, request);
  }
  schedule(context, request);
}

void Requester::repeat(const Context& context, Pending& request, Waiter& waiter) {
  const Config& config = context.config;
  const Round& round = request.round;
  // Silence is what a quiet request asks for, so the first repeat says nothing of the members.
  const bool was_quiet = round.last_sent == round.began && round.answered == 0;
  if (!was_quiet) waiter.silent = config.everyone() & ~round.answered;

  if (!waiter.last_round && is_majority(config, round.answered)) {
    begin_round(context, request);
  } else if (!waiter.last_round && !waiter.probing && context.now - round.began >= config.patience) {
    // Cut off from a majority, it would still take the votes that others need to make theirs.
    waiter.probing = true;
    disown_votes(request, waiter);
    begin_round(context, request);
  } else {
    send(context, request);
  }
}

Time Requester::next_duty(const Context& context, const Pending& request) {
  const Config& config = context.config;
  const Ticket& ticket = request.ticket;
  const Round& round = request.round;
  const Span period = renewal_period(config, ticket);
  // The pause grows with the silence, so that many requests do not flood a network in trouble.
  const Span pause = std::min(std::max(config.resend, (round.last_sent - round.began) / 4),
                              std::max(period / 2, config.timer_step));
  const Time repeat_at = round.last_sent + pause;
  const Time send_at = is_majority(config, round.answered) ? round.began + period : repeat_at;

  if (const auto* holder = std::get_if<Holder>(&request.stage)) {
    const Time hold_ends = holder->released ? ticket.hold_until : never;
    return holder->lost ? hold_ends : std::min({send_at, ticket.valid_until, hold_ends});
  }
  const auto& waiter = std::get<Waiter>(request.stage);
  if (!waiter.last_round) {
    const bool should_enter = is_majority(config, request.votes.from);
    return std::min(should_enter ? repeat_at : send_at, waiter.wait_until);
  }
  if (waiter.heard_at == never) return std::min(repeat_at, round.began + config.patience);
  const Time blocked_at = waiter.heard_at + config.patience / 2;
  return std::min(repeat_at, blocked_at > context.now ? blocked_at : waiter.heard_at + config.patience);
}

void Requester::schedule(const Context& context, Pending& request) {
  const Time due = next_duty(context, request);
  if (due == request.due) return;
  auto timer = timers_.extract({std::exchange(request.due, due), request.ticket.place.id});
  if (timer.empty()) {
    timers_.emplace(due, request.ticket.place.id);
  } else {
    timer.value().first = due;
    timers_.insert(std::move(timer));
  }
}

void Requester::finish(const Context& context, const Pending& request) {
  const Ticket& ticket = request.ticket;
  const RequestId id = ticket.place.id;
  if (ticket.place.stamp != 0) {
    context.send_to_each(context.config.everyone(), Release{ticket.name, ticket.place, ticket.token});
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
