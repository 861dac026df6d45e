#include "tacet/protocol/lease/member.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace tacet::lease {

Member::Member(const Config& config, const Stored& stored, Time now) {
  if (!config.is_member()) return;
  durable_ = stored;
  phase_ = stored.joined ? Phase::recovering : Phase::joining;
  voter_.raise_floor(std::max(stored.ceiling, config.token_floor));

  Span old_lease = stored.joined ? stored.lease : std::max(config.longest_lease, config.vote_lifetime());
  // A lone member that is empty is a whole cluster that is empty.
  if (!stored.joined && config.members == 1) old_lease = 0;
  if (stored.joined && !config.guards.wait_after_restart) old_lease = 0;
  votes_stale_at_ = now + std::min(old_lease, config.vote_lifetime());
  votes_expired_at_ = now + old_lease;
  next_survey_ = now;

  Effects unheard;  // No link is up yet.
  for (const StandingVote& vote : stored.votes) voter_.inherit({config, now, 0, unheard}, vote);
}

void Member::on(const Turn& turn, Peer from, const Survey& survey) const {
  // A wiped member must not pass for empty while a vote from before the wipe can still be used.
  if (!durable_.joined && (durable_.identity == 0 || !votes_stale_)) return;
  Report report{survey.run,
                survey.round,
                durable_.identity,
                durable_.joined,
                durable_.founders,
                voter_.highest(),
                false,
                {}};
  if (survey.wants_votes && phase_ == Phase::voting) {
    if (auto votes = voter_.standing_votes(turn.now)) {
      report.complete = true;
      report.votes = std::move(*votes);
    }
  }
  turn.send(from, std::move(report));
}

void Member::on(const Turn& turn, Peer from, const Report& report) {
  if (!surveying() || report.run != turn.config.run || report.round != round_) return;
  if (phase_ == Phase::joining) {
    learn_while_joining(turn, from, report);
  } else if (report.complete && (informed_by_ & only(from)) == 0) {
    // Any majority with one of this member's old votes has a vote from one of those that report.
    for (const StandingVote& vote : report.votes) voter_.inherit(turn, vote);
    informed_by_ |= only(from);
    if (std::popcount(informed_by_) >= turn.config.blocking()) start_voting();
  }
}

void Member::link_up(const Turn& turn, Peer peer) {
  if (phase_ == Phase::asking || phase_ == Phase::stopped) return;
  voter_.link_up(turn, peer);
  if (peer >= turn.config.members) return;
  turn.send(peer, Hello{voter_.clock()});
  if (surveying()) send_survey(turn, only(peer));
}

void Member::stored() {
  if (!writing_) return;
  durable_ = std::move(*writing_);
  writing_.reset();
  if (phase_ == Phase::joining && durable_.joined) start_voting();
}

void Member::tick(const Turn& turn) {
  voter_.tick(turn);
  if (phase_ != Phase::joining && phase_ != Phase::recovering) return;
  const bool just_stale = !votes_stale_ && turn.now >= votes_stale_at_;
  const bool just_expired = !votes_expired_ && turn.now >= votes_expired_at_;
  votes_stale_ = votes_stale_ || just_stale;
  votes_expired_ = votes_expired_ || just_expired;
  if (phase_ == Phase::recovering && votes_expired_) {
    start_voting();
    return;
  }
  if (just_stale || just_expired) {
    begin_survey(turn);
  } else if (surveying() && turn.now >= next_survey_) {
    send_survey(turn, turn.config.everyone());
  } else if (turn.now < next_survey_) {
    return;
  }
  next_survey_ = votes_stale_ ? turn.now + turn.config.resend : votes_stale_at_;
  if (admitted_) next_survey_ = never;
}

void Member::advance(const Turn& turn) {
  if (phase_ == Phase::asking || phase_ == Phase::stopped) return;
  if (phase_ == Phase::joining && surveying()) form_if_all_empty(turn);
  const bool admit = phase_ == Phase::voting;
  const bool renew = admit || (phase_ == Phase::recovering && votes_stale_);
  voter_.set_permit(turn, {renew, admit, durable_.ceiling, durable_.lease});
  write_if_needed(turn);
}

std::optional<Stored> Member::stop(const Turn& turn) {
  if (phase_ == Phase::asking) return std::nullopt;
  const bool knows_its_votes = std::exchange(phase_, Phase::stopped) == Phase::voting;
  voter_.set_permit(turn, {});
  auto votes = voter_.standing_votes(turn.now);
  if (!knows_its_votes || !votes) return std::nullopt;
  return Stored{durable_.identity, true, durable_.founders, voter_.highest(), 0, std::move(*votes)};
}

Time Member::next_tick() const {
  const bool waits = (phase_ == Phase::joining || phase_ == Phase::recovering) && !votes_expired_;
  return std::min({voter_.next_tick(), phase_ == Phase::stopped ? never : next_survey_,
                   waits ? votes_expired_at_ : never});
}

bool Member::surveying() const {
  return votes_stale_ && (phase_ == Phase::recovering || (phase_ == Phase::joining && !admitted_));
}

void Member::begin_survey(const Turn& turn) {
  ++round_;
  informed_by_ = 0;
  if (phase_ == Phase::joining) empty_.assign(turn.config.members, 0);
  if (surveying()) send_survey(turn, turn.config.everyone());
}

void Member::send_survey(const Turn& turn, MemberSet to) const {
  turn.send_to_each(to & ~informed_by_ & ~only(turn.config.self),
                    Survey{turn.config.run, round_, phase_ == Phase::recovering});
}

void Member::learn_while_joining(const Turn& turn, Peer from, const Report& report) {
  const Config& config = turn.config;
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

void Member::form_if_all_empty(const Turn& turn) {
  empty_.at(turn.config.self) = durable_.identity;
  if (std::find(empty_.begin(), empty_.end(), 0) != empty_.end()) return;
  if (empty_ == empty_before_ || turn.config.members == 1) {
    join(empty_);
  } else {
    empty_before_ = empty_;
    begin_survey(turn);
  }
}

void Member::join(std::vector<std::uint64_t> founders) {
  admitted_ = std::move(founders);
  next_survey_ = never;
}

void Member::start_voting() {
  phase_ = Phase::voting;
  next_survey_ = never;
  // Nothing more depends on how it got here.
  admitted_.reset();
  votes_stale_at_ = votes_expired_at_ = 0;
  votes_stale_ = votes_expired_ = true;
  round_ = informed_by_ = 0;
  empty_.clear();
  empty_before_.clear();
}

void Member::write_if_needed(const Turn& turn) {
  if (writing_) return;
  const Config& config = turn.config;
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
  if (writing_) turn.out.store = writing_;
}

}  // namespace tacet::lease
