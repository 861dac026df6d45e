#include "tacet/protocol/lease/leased_majority.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "tacet/base/error.hpp"

namespace tacet::lease {
namespace {

bool in_range(Span span) { return span >= 0 && static_cast<std::uint64_t>(span) < number_limit; }

bool is_sound(const Place& place, Mode mode, Token token) {
  return place.stamp < number_limit && mode <= Mode::shared && token < number_limit;
}

bool allows_lease(const Config& config, Span lease) { return lease > 0 && lease <= config.longest_lease; }

template <class Kind>
bool is_sound(const Config& config, Peer from, const Kind& m) {
  if (from == config.self) return false;
  if (!is_one_of<Kind, Request, Release> && from >= config.members) return false;
  if (is_one_of<Kind, Request, Release, RecoveryQuery, Report> && !config.is_member()) return false;
  if constexpr (is_one_of<Kind, Request>) {
    return is_sound(m.place, m.mode, m.token) && m.intent <= Intent::probe && allows_lease(config, m.lease) &&
           in_range(m.keep) && m.window >= 0 && m.window <= config.longest_lease;
  } else if constexpr (is_one_of<Kind, Vote>) {
    return m.above < number_limit && m.upto < number_limit && m.standing <= Standing::followed &&
           in_range(m.sent) && in_range(m.delay);
  } else if constexpr (is_one_of<Kind, Queued, Hello>) {
    return m.clock < number_limit;
  } else if constexpr (is_one_of<Kind, Release>) {
    return m.token < number_limit;
  } else if constexpr (is_one_of<Kind, Report>) {
    return m.highest < number_limit && in_range(m.lease) && are_sound(m.votes);
  } else {
    return true;
  }
}

Config checked(const Config& config) {
  if (config.members < 1 || config.members > max_members) {
    throw UsageError("a cluster has 1 to " + std::to_string(max_members) + " voting members");
  }
  if (config.token_floor >= number_limit / 2) throw UsageError("the token floor is too high");
  if (config.longest_lease <= 0 || !in_range(config.longest_lease) || !in_range(config.longest_round_trip)) {
    throw UsageError("the longest lease or round trip is out of range");
  }
  ensure(config.run != 0 && config.token_block >= 2, "a run has a name, and a block has several tokens");
  return config;
}

}  // namespace

bool are_sound(const std::vector<StandingVote>& votes) {
  return std::ranges::all_of(votes, [](const StandingVote& vote) {
    return is_sound(vote.place, vote.mode, vote.token) && vote.above < number_limit && in_range(vote.lease) &&
           in_range(vote.remaining) && in_range(vote.window);
  });
}

LeasedMajority::LeasedMajority(const Config& config)
    : config_(checked(config)), links_(config.is_member() ? only(config.self) : 0) {}

// `timer` is when the timer fires at the latest, as it stands.
void LeasedMajority::step(const Site& site, Out& out, Time timer, const auto& action) {
  const std::size_t first_sent = out.sends.size();
  const Context context{config_, time_at(site), links_, out};
  action(context);
  finish_step(context, first_sent, timer);
}

// The member must advance after this agent's messages to itself, so it delivers those before a driver can.
void LeasedMajority::finish_step(const Context& context, std::size_t first_sent, Time timer) {
  auto& sends = context.out.sends;
  std::size_t kept = first_sent;
  std::size_t next = first_sent;
  // Each pass delivers the answers to the one before, of which no request needs more than a few.
  std::size_t passes_left = 1000 + (100 * requester_.size());
  do {
    ensure(passes_left-- > 0, "an agent stops sending to itself");
    for (const std::size_t end = sends.size(); next < end; ++next) {
      if (sends[next].to == config_.self) {
        std::visit(
            [&](auto& held) {
              dispatch(context, config_.self, std::decay_t<decltype(held)>(std::move(held)));
            },
            sends[next].message);
      } else if (kept++ != next) {
        sends[kept - 1] = std::move(sends[next]);
      }
    }
    if (next == sends.size()) member_.advance(context);
  } while (next < sends.size());
  while (sends.size() > kept) sends.pop_back();
  if (const Time due = next_tick(); due < timer) context.out.set_timer(ticks_until(due, context.now));
}

template <class Kind>
void LeasedMajority::dispatch(const Context& context, Peer from, const Kind& message) {
  if constexpr (is_one_of<Kind, Request>) {
    requester_.observe(message.place.stamp, message.token);
    member_.voter().on(context, from, message);
  } else if constexpr (is_one_of<Kind, Release>) {
    requester_.observe(0, message.token);
    member_.voter().on(context, message);
  } else if constexpr (is_one_of<Kind, Hello>) {
    requester_.observe(message.clock, 0);
  } else if constexpr (is_one_of<Kind, RecoveryQuery, Report>) {
    member_.on(context, from, message);
  } else if constexpr (is_one_of<Kind, Vote, Queued, Inquire>) {
    requester_.on(context, from, message);
  }
}

void LeasedMajority::on_restart(const Site& site, const VoterState& stored, Out& out) {
  member_ = Member(config_, stored, time_at(site));
  requester_.observe(member_.voter().clock(), member_.voter().highest());
  if (config_.has_disk) out.set_timer(0);
}

void LeasedMajority::on(const Site& site, Ask ask, Out& out) {
  if (!allows_lease(config_, ask.lease)) {
    throw UsageError("the lease must be more than 0 and at most the cluster's longest, " +
                     std::to_string(config_.longest_lease / millisecond) + " ms");
  }
  if (ask.wait < 0 || !in_range(ask.hold_at_least) || !is_sound({ask.stamp, {}}, ask.mode, 0)) {
    throw UsageError("the request's mode, wait, hold or stamp is out of range");
  }
  step(site, out, next_tick(), [&](const Context& context) { requester_.acquire(context, std::move(ask)); });
}

void LeasedMajority::on(const Site& site, const Leave& leave, Out& out) {
  step(site, out, next_tick(),
       [&](const Context& context) { requester_.release(context, leave.id, leave.unused); });
}

void LeasedMajority::on(const Site& site, const Relabel& relabel, Out& out) {
  step(site, out, next_tick(),
       [&](const Context& context) { requester_.relabel(context, relabel.id, relabel.who); });
}

void LeasedMajority::on(const Site& site, const Adopt& adopt, Out& out) {
  const Ticket& ticket = adopt.ticket;
  if (ticket.token == 0 || !is_sound(ticket.place, ticket.mode, ticket.token) ||
      !allows_lease(config_, ticket.lease) || !in_range(ticket.hold_until) ||
      ticket.valid_until > time_at(site) + ticket.lease ||
      !std::ranges::all_of(ticket.receipts, in_range, &Receipt::sent)) {
    throw UsageError("the ticket is not one that this cluster granted");
  }
  step(site, out, next_tick(), [&](const Context& context) { requester_.adopt(context, ticket); });
}

void LeasedMajority::on(const Site& site, Stop /*stop*/, Out& out) {
  step(site, out, next_tick(), [&](const Context& context) { requester_.withdraw_waiters(context); });
  if (auto last = member_.stop({config_, time_at(site), links_, out})) out.voter_state = std::move(last);
}

void LeasedMajority::on(const Site& site, Reseat reseat, Out& out) {
  links_ = 0;
  step(site, out, next_tick(), [&](const Context& context) {
    member_.voter().set_permit(context, {});
    member_.voter().link_down(context, config_.self);
    config_.self = reseat.self;
    config_.members = reseat.members;
    config_.version = reseat.version;
    requester_.reseat();
    member_.reseat(context, reseat.founder);
  });
  if (!config_.is_member()) return;
  links_ = only(config_.self);
  step(site, out, next_tick(), [&](const Context& context) { requester_.link_up(context); });
}

void LeasedMajority::on(const Site& site, ForgetVotes /*forget*/, Out& out) {
  if (!config_.has_disk || phase() == Phase::stopped) return;
  step(site, out, next_tick(), [&](const Context& context) { member_.forget_votes(config_, context.now); });
}

void LeasedMajority::on(const Site& site, const TakeOver& take, Out& out) {
  step(site, out, next_tick(), [&](const Context& context) {
    member_.take_over(context, take.lists, take.witnesses);
    requester_.observe(member_.voter().clock(), member_.voter().highest());
  });
}

void LeasedMajority::on(const Site& site, FormAtOnce form, Out& out) {
  step(site, out, next_tick(), [&](const Context&) { config_.forms_at_once = form.allowed; });
}

template <class Kind>
void LeasedMajority::on(const Site& site, NodeId from, const Kind& message, Out& out) {
  if (!is_sound(config_, from, message)) throw BadMessage("a lock message is out of place or out of range");
  step(site, out, next_tick(), [&](const Context& context) { dispatch(context, from, message); });
}

template void LeasedMajority::on(const Site&, NodeId, const Request&, Out&);
template void LeasedMajority::on(const Site&, NodeId, const Vote&, Out&);
template void LeasedMajority::on(const Site&, NodeId, const Queued&, Out&);
template void LeasedMajority::on(const Site&, NodeId, const Inquire&, Out&);
template void LeasedMajority::on(const Site&, NodeId, const Release&, Out&);
template void LeasedMajority::on(const Site&, NodeId, const Hello&, Out&);
template void LeasedMajority::on(const Site&, NodeId, const RecoveryQuery&, Out&);
template void LeasedMajority::on(const Site&, NodeId, const Report&, Out&);

void LeasedMajority::link_up(const Site& site, NodeId peer, Out& out) {
  const bool is_member = peer < config_.members;
  if (is_member) links_ |= only(peer);
  step(site, out, next_tick(), [&](const Context& context) {
    member_.link_up(context, peer);
    if (is_member) requester_.link_up(context);
  });
}

void LeasedMajority::link_down(const Site& site, NodeId peer, Out& out) {
  if (peer < config_.members) links_ &= ~only(peer);
  step(site, out, next_tick(), [&](const Context& context) { member_.voter().link_down(context, peer); });
}

void LeasedMajority::on_stored(const Site& site, Out& out) {
  step(site, out, next_tick(), [&](const Context& context) { member_.stored(context); });
}

void LeasedMajority::on_timer(const Site& site, Out& out) {
  step(site, out, never, [&](const Context& context) {
    member_.tick(context);
    requester_.tick(context);
  });
}

}  // namespace tacet::lease
