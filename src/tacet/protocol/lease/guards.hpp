#pragma once

#include <array>
#include <optional>

#include "tacet/protocol/lease/context.hpp"

namespace tacet::lease {

// The votes that one request has collected.
struct Votes {
  // What one member's latest Vote said.
  struct Latest {
    Time sent = 0;
    Token above = 0;
    Token upto = 0;
    std::uint64_t voter = 0;
    Time until = 0;
    TACET_FIELDS(sent, above, upto, voter, until);
  };

  MemberSet from = 0;
  std::array<Latest, max_members> latest{};
  TACET_FIELDS(from, latest);

  // The lowest token above every earlier one that these members know of.
  [[nodiscard]] Token next_token(MemberSet among) const;
};

bool is_majority(const Config& config, MemberSet members);

// The rules on which safety rests, and that a simpler lock would leave out. Each known-faulty variant
// overrides some, to show that they are needed.
class Guards {
 public:
  struct Entry {
    Token token = 0;
    MemberSet voters = 0;
  };

  virtual ~Guards() = default;

  // A vote counts only if it answers a request that was sent at `since` or later.
  [[nodiscard]] virtual MemberSet fresh(const Votes& votes, Time since) const;
  // A lease runs from the latest sending that a majority of `among` has answered.
  [[nodiscard]] virtual Time lease_start(const Context& context, const Votes& votes, MemberSet among) const;
  // A request enters only with a token that a majority of `among` vouches for.
  [[nodiscard]] virtual std::optional<Entry> entry(const Config& config, const Votes& votes,
                                                   MemberSet among) const;
  // How long a vote of an earlier run may stand, unknown to a member that starts with this state.
  [[nodiscard]] virtual Span wait_after_restart(const Config& config, const VoterState& stored) const;
  // A disk may have been restored, so a member that restarts asks the others what it has missed.
  [[nodiscard]] virtual bool distrusts_disk() const { return true; }
  // A holder's clock may have stopped, so a vote renews only if no rival can have entered with it.
  [[nodiscard]] virtual bool doubts_holders() const { return true; }
  // A minimum hold is on a majority's disks before it is granted.
  [[nodiscard]] virtual bool records_holds() const { return true; }
  // A lock is called busy only for a request that could have entered, and has had the time to.
  [[nodiscard]] virtual bool allows_for_slowness() const { return true; }
  // Members that are all empty wait out the longest lease.
  [[nodiscard]] virtual bool waits_when_empty() const { return true; }
  // A seat belongs to one identity, and changes hands by agreement.
  [[nodiscard]] virtual bool checks_identity() const { return true; }
  // One process at a time has a seat.
  [[nodiscard]] virtual bool checks_run() const { return true; }
  // The votes of one membership stand in the next.
  [[nodiscard]] virtual bool hands_over() const { return true; }
  // A proposer carries on a change that may have been chosen, before its own.
  [[nodiscard]] virtual bool adopts_proposals() const { return true; }
};

}  // namespace tacet::lease
