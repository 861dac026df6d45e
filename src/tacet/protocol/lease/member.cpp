#include "tacet/protocol/lease/member.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "tacet/protocol/lease/guards.hpp"

namespace tacet::lease {

Member::Member(const Config& config, const Stored& stored, Time now) {
  if (!config.is_member()) return;
  durable_ = stored;
  phase_ = stored.joined ? Phase::recovering : Phase::joining;
  voter_.raise_floor(std::max(stored.ceiling, config.token_floor));

  const Span old_lease = config.guards->wait_after_restart(config, stored);
  votes_stale_at_ = now + std::min(old_lease, config.vote_lifetime());
  votes_expired_at_ = now + old_lease;
  next_query_ = now;

  Out unheard;  // No link is up yet.
  for (const StandingVote& vote : stored.votes) voter_.inherit({config, now, 0, unheard}, vote);
}

void Member::on(const Context& context, Peer from, const RecoveryQuery& query) const {
  // A wiped member must not pass for empty while a vote from before the wipe can still be used.
  if (!durable_.joined && (durable_.identity == 0 || !votes_stale_)) return;
  Report report{
      query.run, query.round, durable_.identity, durable_.joined, durable_.founders, voter_.highest(),
      false,     {}};
  if (query.wants_votes && phase_ == Phase::voting) {
    if (auto votes = voter_.standing_votes(context.now)) {
      report.complete = true;
      report.votes = std::move(*votes);
    }
  }
  context.send(from, std::move(report));
}

void Member::on(const Context& context, Peer from, const Report& report) {
  if (!querying() || report.run != context.config.run || report.round != round_) return;
  if (phase_ == Phase::joining) {
    learn_while_joining(context, from, report);
  } else if (report.complete && (informed_by_ & only(from)) == 0) {
    // Any majority with one of this member's old votes has a vote from one of those that report.
    for (const StandingVote& vote : report.votes) voter_.inherit(context, vote);
    informed_by_ |= only(from);
    if (std::popcount(informed_by_) >= context.config.blocking()) start_voting();
  }
}

void Member::link_up(const Context& context, Peer peer) {
  if (phase_ == Phase::non_voting || phase_ == Phase::stopped) return;
  voter_.link_up(context, peer);
  if (peer >= context.config.members) return;
  context.send(peer, Hello{voter_.clock()});
  if (querying()) send_query(context, only(peer));
}

void Member::stored() {
  if (!writing_) return;
  durable_ = std::move(*writing_);
  writing_.reset();
  if (phase_ == Phase::joining && durable_.joined) start_voting();
}

void Member::tick(const Context& context) {
  voter_.tick(context);
  if (phase_ != Phase::joining && phase_ != Phase::recovering) return;
  const bool just_stale = !votes_stale_ && context.now >= votes_stale_at_;
  const bool just_expired = !votes_expired_ && context.now >= votes_expired_at_;
  votes_stale_ = votes_stale_ || just_stale;
  votes_expired_ = votes_expired_ || just_expired;
  if (phase_ == Phase::recovering && votes_expired_) {
    start_voting();
    return;
  }
  if (just_stale || just_expired) {
    begin_query(context);
  } else if (querying() && context.now >= next_query_) {
    send_query(context, context.config.everyone());
  } else if (context.now < next_query_) {
    return;
  }
  next_query_ = votes_stale_ ? context.now + context.config.resend : votes_stale_at_;
  if (admitted_) next_query_ = never;
}

void Member::advance(const Context& context) {
  if (phase_ == Phase::non_voting || phase_ == Phase::stopped) return;
  if (phase_ == Phase::joining && querying()) form_if_all_empty(context);
  const bool admit = phase_ == Phase::voting;
  const bool renew = admit || (phase_ == Phase::recovering && votes_stale_);
  voter_.set_permit(context, {renew, admit, durable_.ceiling, durable_.lease});
  write_if_needed(context);
}

std::optional<Stored> Member::stop(const Context& context) {
  if (phase_ == Phase::non_voting) return std::nullopt;
  const bool knows_its_votes = std::exchange(phase_, Phase::stopped) == Phase::voting;
  voter_.set_permit(context, {});
  auto votes = voter_.standing_votes(context.now);
  if (!knows_its_votes || !votes) return std::nullopt;
  return Stored{durable_.identity, true, durable_.founders, voter_.highest(), 0, std::move(*votes)};
}

Time Member::next_tick() const {
  const bool waits = (phase_ == Phase::joining || phase_ == Phase::recovering) && !votes_expired_;
  return std::min({voter_.next_tick(), phase_ == Phase::stopped ? never : next_query_,
                   waits ? votes_expired_at_ : never});
}

bool Member::querying() const {
  return votes_stale_ && (phase_ == Phase::recovering || (phase_ == Phase::joining && !admitted_));
}

void Member::begin_query(const Context& context) {
  ++round_;
  informed_by_ = 0;
  if (phase_ == Phase::joining) empty_.assign(context.config.members, 0);
  if (querying()) send_query(context, context.config.everyone());
}

void Member::send_query(const Context& context, MemberSet to) const {
  context.send_to_each(to & ~informed_by_ & ~only(context.config.self),
                       RecoveryQuery{context.config.run, round_, phase_ == Phase::recovering});
}

void Member::learn_while_joining(const Context& context, Peer from, const Report& report) {
  const Config& config = context.config;
  empty_.at(from) = report.joined ? 0 : report.identity;
  voter_.raise_floor(report.highest);
  if (!report.joined) return;
  // If it was empty when the cluster was formed and is still, it has no votes to wait out.
  if (report.founders.size() == config.members && report.founders[config.self] == durable_.identity) {
    join(report.founders);
  } else if (votes_expired_) {
    informed_by_ |= only(from);
    if (std::popcount(informed_by_) >= config.blocking()) join({});
  }
}

void Member::form_if_all_empty(const Context& context) {
  empty_.at(context.config.self) = durable_.identity;
  if (std::find(empty_.begin(), empty_.end(), 0) != empty_.end()) return;
  if (empty_ == empty_before_ || context.config.members == 1) {
    join(empty_);
  } else {
    empty_before_ = empty_;
    begin_query(context);
  }
}

void Member::join(std::vector<std::uint64_t> founders) {
  admitted_ = std::move(founders);
  next_query_ = never;
}

void Member::start_voting() {
  phase_ = Phase::voting;
  next_query_ = never;
  // Nothing more depends on how it got here.
  admitted_.reset();
  votes_stale_at_ = votes_expired_at_ = 0;
  votes_stale_ = votes_expired_ = true;
  round_ = informed_by_ = 0;
  empty_.clear();
  empty_before_.clear();
}

void Member::write_if_needed(const Context& context) {
  if (writing_) return;
  const Config& config = context.config;
  if (durable_.identity == 0) {
    writing_.emplace().identity = config.run;
  } else if (durable_.joined || admitted_) {
    const Span usual = std::min(config.usual_lease, config.longest_lease);
    const Span lease = std::max({durable_.lease, usual, voter_.longest_lease()});
    // The next block is reserved while half of this one is left, so no grant waits for it.
    const bool tokens_last = voter_.highest() + config.token_block / 2 <= durable_.ceiling;
    if (durable_.joined && lease == durable_.lease && tokens_last) return;
    writing_ = Stored{durable_.identity,
                      true,
                      admitted_ ? *admitted_ : durable_.founders,
                      std::max(durable_.ceiling, voter_.highest() + config.token_block),
                      lease,
                      {}};
  }
  if (writing_) context.out.stored = writing_;
}

}  // namespace tacet::lease
