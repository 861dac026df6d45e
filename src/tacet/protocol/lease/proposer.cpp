#include "tacet/protocol/lease/proposer.hpp"

#include <algorithm>
#include <bit>

#include "tacet/base/detail/random.hpp"
#include "tacet/protocol/lease/guards.hpp"

namespace tacet::lease {

bool accept(AcceptorState& state, const Proposal& proposal) {
  if (proposal.ballot < state.promised) return false;
  state.promised = proposal.ballot;
  if (proposal.value) {
    state.accepted = proposal.ballot;
    state.value = proposal.value;
  }
  return true;
}

Proposal Proposer::begin(const Config& config, Time now, Wish wish) {
  stage_ = Stage::preparing;
  ballot_ = {++highest_round_, config.run};
  claims_seat_ = wish.claims_seat;
  abstains_ = wish.abstains;
  value_ = std::move(wish.value);
  value_from_ = {};
  answered_ = 0;
  // Rivals must not keep interrupting each other, nor a slow network one ballot with the next.
  pause_ = std::clamp(2 * pause_, std::max(config.patience / 8, config.resend), 2 * config.patience);
  retry_at_ = now + pause_ +
              static_cast<Span>(scramble(config.run + ballot_.round) % static_cast<std::uint64_t>(pause_));
  return {.version = config.version, .ballot = ballot_, .claims_seat = claims_seat_};
}

std::optional<Proposal> Proposer::on(const Config& config, Peer from, const AcceptorState& state) {
  highest_round_ = std::max(highest_round_, state.promised.round);
  const bool preparing = stage_ == Stage::preparing;
  if (preparing && abstains_ && from == config.self) return std::nullopt;
  if (preparing ? state.promised != ballot_ : stage_ != Stage::accepting || state.accepted != ballot_)
    return std::nullopt;
  if (preparing && state.value && state.accepted > value_from_ && config.guards->adopts_proposals()) {
    value_from_ = state.accepted;
    value_ = *state.value;
  }
  answered_ |= only(from);
  if (std::popcount(answered_) < quorum(config, claims_seat_)) return std::nullopt;
  answered_ = 0;
  stage_ = preparing ? Stage::accepting : Stage::chosen;
  if (!preparing) return std::nullopt;
  return Proposal{.version = config.version, .ballot = ballot_, .value = value_};
}

}  // namespace tacet::lease
