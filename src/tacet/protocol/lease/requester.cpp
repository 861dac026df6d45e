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
  request.window = window_;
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

void Requester::release(const Context& context, RequestId id, bool unused) {
  Pending* request = find(id);
  if (request == nullptr) return;
  Holder* holder = request->holder();
  if (holder != nullptr && !holder->recording && !unused && context.now < request->ticket.hold_until) {
    holder->released = true;
    schedule(context, *request);
  } else {
    finish(context, *request);
  }
}

void Requester::relabel(const Context& context, RequestId id, std::string_view who) {
  Pending* request = find(id);
  if (request == nullptr) return;
  request->ticket.who = who;
  if (!request->is_lost()) send(context, *request);
}

void Requester::withdraw_waiters(const Context& context) {
  for (auto next = requests_.begin(); next != requests_.end();) {
    Pending& request = (next++)->second;
    if (request.waiter() != nullptr || request.holder()->recording) finish(context, request);
  }
}

void Requester::on(const Context& context, Peer from, const Vote& vote) {
  observe(0, vote.upto);
  Pending* request = find(vote.id);
  if (request == nullptr || vote.sent > context.now || vote.version != context.config.version) return;
  Waiter* waiter = request->waiter();
  if (waiter != nullptr ? waiter->probing || vote.epoch != waiter->epoch : request->is_lost()) return;
  if (waiter == nullptr && !hear_standing(context, *request, from, vote)) return schedule(context, *request);
  Votes::Latest& latest = request->votes.latest.at(from);
  if (vote.sent < latest.sent) return;
  if (widen_window(context, *request, from, vote)) {
    if (waiter != nullptr) note_answer(context, request->round, *waiter, from, vote.sent);
    return schedule(context, *request);
  }
  latest = {vote.sent, vote.above, vote.upto, vote.voter, vote.until};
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

void Requester::reseat() {
  for (auto& [id, request] : requests_) {
    request.votes = {};
    request.round.answered = 0;
    if (Waiter* waiter = request.waiter()) waiter->silent = waiter->refused = waiter->held = 0;
    if (Holder* holder = request.holder()) holder->recorded = holder->doubters = 0;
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
  Ticket& ticket = request.ticket;
  const Span length = context.config.shortened(ticket.lease);
  std::erase_if(ticket.receipts,
                [&](const Receipt& receipt) { return receipt.sent + length <= context.now; });
  const Waiter* waiter = request.waiter();
  Intent intent = quietly && waiter != nullptr && !waiter->last_round ? Intent::wait_quietly : Intent::wait;
  if (request.attempt) intent = Intent::attempt;
  if (waiter != nullptr && waiter->probing) intent = Intent::probe;
  const Token token = waiter != nullptr ? waiter->proposal : ticket.token;
  const Span keep = ticket.hold_until > context.now ? ticket.hold_until - context.now : 0;
  request.round.last_sent = context.now;
  context.send_to_each(context.config.everyone(),
                       Request{ticket.name, ticket.place, ticket.mode, intent, request.epoch(), token,
                               ticket.lease, keep, context.now, ticket.who, request.window, ticket.receipts});
}

void Requester::disown_votes(Pending& request, Waiter& waiter) {
  ++waiter.epoch;
  waiter.refused = 0;
  request.votes = {};
}

MemberSet Requester::fresh_votes(const Context& context, const Pending& request) {
  Span window = std::max(context.config.longest_round_trip, request.window);
  // Nobody enters with less than half of its lease left.
  if (std::holds_alternative<Waiter>(request.stage)) window = std::min(window, request.ticket.lease / 2);
  return context.config.guards->fresh(request.votes, context.now - window);
}

Time Requester::lease_end(const Context& context, const Pending& request, MemberSet votes) {
  const Time start = context.config.guards->lease_start(context, request.votes, votes);
  return start + context.config.shortened(request.ticket.lease);
}

// On a slow network the window grows, and the voters first write it to their disks. True if the vote was
// given for a narrower one, and so does not count.
bool Requester::widen_window(const Context& context, Pending& request, Peer from, const Vote& vote) {
  const Config& config = context.config;
  if (vote.sent < request.window_since) return true;
  if (from == config.self) return false;
  const Span round_trip = context.now - vote.sent - vote.delay;
  if (round_trip < config.longest_round_trip / 2) window_ = 0;
  const Span window = std::max(config.longest_round_trip, request.window);
  if (round_trip <= window) return false;
  const Span wider = std::min({2 * round_trip, 4 * window, request.ticket.lease / 2});
  const bool answered = request.holder() != nullptr && is_majority(config, request.round.answered);
  if (wider <= window || answered) return false;
  window_ = request.window = wider;
  request.window_since = context.now;
  request.votes = {};
  send(context, request);
  return true;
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

// Rivals for a free lock need several round trips to settle which of them enters.
Span Requester::silence_for_busy(const Config& config, const Round& round, const Waiter& waiter) {
  const Span round_trip = config.guards->allows_for_slowness() ? waiter.heard_at - round.began : 0;
  return std::max(config.patience / 2, 6 * round_trip);
}

// A client waits only so long for the answer, however slow the network is.
Time Requester::give_up_at(const Config& config, const Round& round, const Waiter& waiter) {
  if (waiter.heard_at == never) return round.began + config.patience;
  const Time slow = std::min(waiter.heard_at + silence_for_busy(config, round, waiter),
                             round.began + (config.patience * 9 / 4));
  return std::max(waiter.heard_at + config.patience, slow);
}

bool Requester::give_up_if_decided(const Context& context, Pending& request, const Waiter& waiter) {
  if (!waiter.last_round) return false;
  const Config& config = context.config;
  bool busy = false;
  if (waiter.heard_at != never) {
    const Span silence = silence_for_busy(config, request.round, waiter);
    // An attempt leaves only for a proven holder, or rivals for a free lock could all leave. So does any
    // request on a slow network.
    const MemberSet against = request.attempt || silence > config.patience / 2 ? waiter.held : waiter.refused;
    const MemberSet out_of_reach = against | (config.everyone() & ~context.links);
    const bool beaten = against != 0 && std::popcount(out_of_reach) >= config.blocking();
    // A holder that is frozen or dead proves nothing, yet has the lock until its lease ends.
    busy = beaten || (waiter.refused != 0 && context.now - waiter.heard_at >= silence);
  }
  if (!busy && context.now < give_up_at(config, request.round, waiter)) return false;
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
    // Until every voter is sure of it, the death of one that is could cost it the lock.
    const bool unsettled = holder->recording || !holder->unproven.empty();
    return next_duty(request, *holder, unsettled ? std::min(send_at, repeat_at) : send_at);
  }
  const auto& waiter = std::get<Waiter>(request.stage);
  if (!waiter.last_round) {
    const bool should_enter = is_majority(config, request.votes.from);
    return std::min(should_enter ? repeat_at : send_at, waiter.wait_until);
  }
  const Time blocked_at =
      waiter.heard_at == never ? never : waiter.heard_at + silence_for_busy(config, round, waiter);
  return std::min(
      {repeat_at, blocked_at > context.now ? blocked_at : never, give_up_at(config, round, waiter)});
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
