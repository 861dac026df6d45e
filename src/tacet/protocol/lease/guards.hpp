#pragma once

#include <array>
#include <optional>

#include "tacet/protocol/lease/context.hpp"

namespace tacet::lease {

// The votes that one request has collected.
struct Votes {
  // What one member's latest Vote said.
  struct Ballot {
    Time sent = 0;
    Token above = 0;
    Token upto = 0;
    TACET_FIELDS(sent, above, upto);
  };

  MemberSet from = 0;
  std::array<Ballot, max_members> ballots{};
  TACET_FIELDS(from, ballots);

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
  [[nodiscard]] virtual Span wait_after_restart(const Config& config, const Stored& stored) const;
};

}  // namespace tacet::lease
