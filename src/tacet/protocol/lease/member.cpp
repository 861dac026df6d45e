#include "tacet/protocol/lease/member.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "tacet/protocol/lease/guards.hpp"

namespace tacet::lease {
namespace {

StandingVote aged(StandingVote vote, Span passed) {
  vote.remaining -= std::clamp<Span>(passed, 0, vote.remaining);
  return vote;
}

}  // namespace

Member::Member(const Config& config, const VoterState& stored, Time now) {
  if (!config.has_disk) return;
  durable_ = stored;
  version_ = stored.version;
  phase_ = stored.joined ? Phase::recovering : Phase::joining;
  voter_.raise_floor(std::max(stored.ceiling, config.token_floor));
  forget_votes(config, now);

  const bool rebooted = stored.boot != config.boot;
  if (rebooted) durable_.receipts_since = 0;
  receipts_since_ = durable_.receipts_since;
  Out unheard;  // No link is up yet.
  const Context context{config, now, 0, unheard};
  voter_.set_permit(context, {.receipts_since = receipts_since_});
  for (const StandingVote& vote : stored.votes) {
    if (vote.kept && (rebooted || vote.undated)) {
      undated_.emplace(vote.place, vote).first->second.undated = true;
    } else {
      voter_.inherit(context, aged(vote, vote.kept ? now - stored.listed_at : 0));
    }
  }
}

std::vector<StandingVote> Member::with_undated(std::vector<StandingVote> holds, Time now) const {
  for (const auto& [place, hold] : undated_) holds.push_back(aged(hold, now - waiting_since_));
  return holds;
}

void Member::forget_votes(const Config& config, Time now) {
  if (phase_ == Phase::voting) phase_ = Phase::recovering;
  const Span old_lease = config.guards->wait_after_restart(config, durable_);
  waiting_since_ = next_query_ = now;
  votes_stale_at_ = now + std::min(old_lease, config.vote_lifetime(durable_.window));
  votes_expired_at_ = now + old_lease;
  votes_stale_ = votes_expired_ = false;
}

void Member::on(const Context& context, Peer from, const RecoveryQuery& query) const {
  const Config& config = context.config;
  // A wiped member must not pass for empty while a vote from before the wipe can still be used.
  if (!durable_.joined && (durable_.identity == 0 || !votes_stale_)) return;
  Report report{
      query.run, query.round, durable_.identity, durable_.joined, durable_.founders, voter_.highest(),
      false,     {}};
  if (config.guards->distrusts_disk()) report.lease = voter_.longest_lease();
  auto votes = query.wants_votes && knows_its_votes() && seated(config)
                   ? voter_.standing_votes(context.now, max_vote_list_bytes)
                   : std::nullopt;
  report.complete = votes.has_value();
  report.votes = votes ? std::move(*votes) : with_undated(voter_.holds(context.now), context.now);
  for (StandingVote& vote : report.votes) vote.above = 0;
  context.send(from, std::move(report));
}

void Member::on(const Context& context, Peer from, const Report& report) {
  const Config& config = context.config;
  if (!querying() || report.run != config.run || report.round != round_) return;
  if (phase_ == Phase::joining) return learn_while_joining(context, from, report);
  if ((informed_by_ & only(from)) != 0) return;
  if (config.guards->distrusts_disk()) {
    voter_.raise_floor(report.highest);
    votes_expired_at_ = std::max(votes_expired_at_, waiting_since_ + report.lease);
  }
  for (const StandingVote& vote : report.votes) {
    if (vote.undated) {
      const auto [at, is_new] = undated_.emplace(vote.place, vote);
      if (is_new) at->second.remaining += context.now - waiting_since_;
      continue;
    }
    // The sender's count is the better, unless it has yet to hear of the hold.
    if (const auto own = undated_.extract(vote.place); own && !vote.kept)
      voter_.inherit(context, aged(own.mapped(), context.now - waiting_since_));
    voter_.inherit(context, vote);
  }
  // Any majority with one of this member's old votes has a vote from one of those that report.
  if (report.complete) informed_by_ |= only(from);
  if (std::popcount(informed_by_) < config.blocking()) return;
  // What none of them lists is over, though this member's own vote for it may not have run out.
  if (config.guards->doubts_holders()) receipts_since_ = waiting_since_;
  start_voting();
}

void Member::link_up(const Context& context, Peer peer) {
  if (!context.config.is_member() || phase_ == Phase::stopped) return;
  voter_.link_up(context, peer);
  if (peer >= context.config.members) return;
  context.send(peer, Hello{voter_.clock()});
  if (querying()) send_query(context, only(peer));
}

void Member::stored(const Context& context) {
  if (!writing_) return;
  durable_ = std::move(*writing_);
  writing_.reset();
  if (phase_ == Phase::joining && durable_.joined) start_voting();
  if (durable_.joined) admitted_.reset();
  if (!durable_.votes.empty()) voter_.end_write(context);
}

void Member::tick(const Context& context) {
  voter_.tick(context);
  if (phase_ != Phase::joining && phase_ != Phase::recovering) return;
  const bool just_stale = !votes_stale_ && context.now >= votes_stale_at_;
  const bool just_expired = !votes_expired_ && context.now >= votes_expired_at_;
  votes_stale_ = votes_stale_ || just_stale;
  votes_expired_ = votes_expired_ || just_expired;
  if (phase_ == Phase::recovering && votes_expired_) {
    for (const StandingVote& hold : with_undated({}, context.now)) voter_.inherit(context, hold);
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
  if (admitted_ && phase_ == Phase::joining) next_query_ = never;
}

void Member::advance(const Context& context) {
  if (phase_ == Phase::non_voting || phase_ == Phase::stopped) return;
  const Config& config = context.config;
  if (phase_ == Phase::joining && !admitted_ && config.is_member() && config.version == 0)
    form_if_all_empty(context);
  const bool renew = seated(config) && phase_ != Phase::joining && votes_stale_;
  const bool admit = renew && phase_ == Phase::voting && durable_.receipts_since == receipts_since_;
  voter_.set_permit(context, {.renew = renew,
                              .admit = admit,
                              .ceiling = durable_.ceiling,
                              .lease = durable_.lease,
                              .window = std::min(durable_.window, writing_ ? writing_->window : never),
                              .name = (durable_.identity ^ config.boot) + (config.version << 8U),
                              .receipts_since = durable_.receipts_since});
  write_if_needed(context);
}

std::optional<VoterState> Member::stop(const Context& context) {
  if (phase_ == Phase::non_voting) return std::nullopt;
  auto votes = knows_its_votes() ? voter_.standing_votes(context.now, max_vote_list_bytes) : std::nullopt;
  phase_ = Phase::stopped;
  voter_.set_permit(context, {});
  if (!votes) return std::nullopt;
  return VoterState{durable_.identity, true, durable_.founders, voter_.highest(),    0,
                    std::move(*votes), 0,    version_,          context.config.boot, context.now,
                    receipts_since_};
}

void Member::reseat(const Context& context, bool founder) {
  founder_ = founder;
  empty_before_.clear();
  if (phase_ == Phase::recovering) {
    const Span wait = context.config.guards->wait_after_restart(context.config, durable_);
    votes_expired_at_ = std::max(votes_expired_at_, waiting_since_ + wait);
  }
  if (phase_ == Phase::joining || phase_ == Phase::recovering) begin_query(context);
}

// A member that has moved on no longer votes, so its list is final.
bool Member::can_hand_over(const Config& config) const {
  return knows_its_votes() && version_ + 1 >= config.version;
}

std::optional<Handover> Member::handover(const Config& config, Time now) const {
  auto votes = can_hand_over(config) ? voter_.standing_votes(now, max_handover_bytes) : std::nullopt;
  if (!votes) return std::nullopt;
  return Handover{config.version, caught_up(config), voter_.highest(), std::move(*votes)};
}

void Member::take_over(const Context& context, const std::vector<Handover>& lists, std::size_t witnesses) {
  voter_.take_over(context, lists, witnesses);
  version_ = context.config.version;
  if (phase_ != Phase::joining) return;
  // An earlier run with this identity may have voted, and its disk been restored since.
  phase_ = Phase::recovering;
  durable_.identity == context.config.run ? start_voting() : begin_query(context);
  admitted_.emplace();
}

Phase Member::phase(const Config& config) const {
  if (phase_ == Phase::non_voting || phase_ == Phase::stopped || seated(config)) return phase_;
  return durable_.joined && !config.is_member() ? Phase::non_voting : Phase::joining;
}

bool Member::seated(const Config& config) const {
  return config.is_member() && durable_.version == config.version;
}

bool Member::may_form(const Config& config) const {
  return votes_expired_ || config.forms_at_once || !config.guards->waits_when_empty();
}

Time Member::next_tick() const {
  const bool waits = (phase_ == Phase::joining || phase_ == Phase::recovering) && !votes_expired_;
  return std::min({voter_.next_tick(), phase_ == Phase::stopped ? never : std::min(next_query_, rewrite_at_),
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
  if (!context.config.is_member()) return;
  context.send_to_each(to & ~informed_by_ & ~only(context.config.self),
                       RecoveryQuery{context.config.run, round_, phase_ == Phase::recovering});
}

void Member::learn_while_joining(const Context& context, Peer from, const Report& report) {
  const Config& config = context.config;
  empty_.at(from) = report.joined ? 0 : report.identity;
  voter_.raise_floor(report.highest);
  for (const StandingVote& vote : report.votes) voter_.inherit(context, vote);
  if (!report.joined || config.version != 0) return;
  if (report.founders.size() == config.members && report.founders[config.self] == durable_.identity) {
    founder_ = true;
    if (may_form(config)) join(report.founders);
  } else if (votes_expired_) {
    informed_by_ |= only(from);
    if (std::popcount(informed_by_) >= config.blocking()) join({});
  }
}

void Member::form_if_all_empty(const Context& context) {
  const Config& config = context.config;
  if (durable_.identity == 0 || !may_form(config)) return;
  if (founder_) return join({});
  // Others may have joined a lone member's earlier self, and need a moment to dial it.
  const bool alone = config.standalone || (config.members == 1 && !config.guards->distrusts_disk());
  if (!alone && !votes_stale_) return;
  if (config.members == 1) return join({durable_.identity});
  empty_.at(config.self) = durable_.identity;
  if (std::ranges::find(empty_, 0) != empty_.end()) return;
  if (empty_ == empty_before_) {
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
  waiting_since_ = votes_stale_at_ = votes_expired_at_ = 0;
  founder_ = false;
  votes_stale_ = votes_expired_ = true;
  round_ = informed_by_ = 0;
  empty_.clear();
  empty_before_.clear();
  undated_.clear();
}

void Member::write_if_needed(const Context& context) {
  const Config& config = context.config;
  if (context.now >= rewrite_at_ && writing_) rewrite_at_ = never;
  if (writing_) return;
  if (durable_.identity == 0) {
    writing_.emplace().identity = config.run;
  } else if (durable_.joined || admitted_) {
    const Span usual = std::min(config.usual_lease, config.longest_lease);
    const Span lease = std::max({durable_.lease, usual, voter_.longest_lease()});
    const Span window = std::max(votes_stale_ ? 0 : durable_.window, voter_.longest_window());
    // The next block is reserved while half of this one is left, so no grant waits for it.
    const bool tokens_last = voter_.highest() + config.token_block / 2 <= durable_.ceiling;
    const bool holds_last = !voter_.holds_changed() &&
                            (durable_.votes.empty() || (rewrite_at_ != never && context.now < rewrite_at_));
    if (durable_.joined && lease == durable_.lease && window <= durable_.window &&
        version_ == durable_.version && receipts_since_ == durable_.receipts_since && tokens_last &&
        holds_last)
      return;
    writing_ = VoterState{.identity = durable_.identity,
                          .joined = true,
                          .founders = admitted_.value_or(durable_.founders),
                          .ceiling = std::max(durable_.ceiling, voter_.highest() + config.token_block),
                          .lease = lease,
                          .votes = with_undated(voter_.begin_write(context.now), context.now),
                          .window = window,
                          .version = version_,
                          .boot = config.boot,
                          .receipts_since = receipts_since_};
    rewrite_at_ = never;
    if (!writing_->votes.empty()) {
      writing_->listed_at = context.now;
      rewrite_at_ = context.now + (6 * usual);
    }
  }
  if (writing_) context.out.voter_state = writing_;
}

}  // namespace tacet::lease
