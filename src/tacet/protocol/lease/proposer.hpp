#pragma once

#include "tacet/protocol/lease/membership.hpp"

namespace tacet::lease {

// The acceptor of single-decree Paxos. True if its state has changed.
bool accept(AcceptorState& state, const Proposal& proposal);

// Its proposer, for the membership after one version. Any agent may be one.
class Proposer {
 public:
  struct Wish {
    Membership value;
    // As in Proposal.
    bool claims_seat = false;
    // It takes its promises from the other members alone, and so need not carry on what only it has accepted.
    bool abstains = false;
  };

  // Begins a ballot, with which the wish is chosen unless another value may have been.
  Proposal begin(const Config& config, Time now, Wish wish);
  // What to send next, if anything.
  std::optional<Proposal> on(const Config& config, Peer from, const AcceptorState& state);

  // When the last ballot may be taken to have failed.
  [[nodiscard]] Time retry_at() const { return retry_at_; }
  // Null unless a quorum has promised, and has yet to accept.
  [[nodiscard]] const Membership* proposed() const { return stage_ == Stage::accepting ? &value_ : nullptr; }
  // Null until a quorum has accepted.
  [[nodiscard]] const Membership* chosen() const { return stage_ == Stage::chosen ? &value_ : nullptr; }

  // Of two members, the other one alone gives away a seat, since nobody else could.
  static int quorum(const Config& config, bool claims_seat) {
    return claims_seat && config.members == 2 ? 1 : config.majority();
  }

 private:
  enum class Stage : std::uint8_t { idle, preparing, accepting, chosen };

  Stage stage_ = Stage::idle;
  Ballot ballot_;
  std::uint64_t highest_round_ = 0;
  bool claims_seat_ = false;
  bool abstains_ = false;
  Membership value_;
  // The ballot in which `value_` was accepted, if it is not the one wanted.
  Ballot value_from_;
  MemberSet answered_ = 0;
  Span pause_ = 0;
  Time retry_at_ = 0;

 public:
  TACET_FIELDS(stage_, ballot_, highest_round_, claims_seat_, abstains_, value_, value_from_, answered_,
               pause_, retry_at_);
};

}  // namespace tacet::lease
