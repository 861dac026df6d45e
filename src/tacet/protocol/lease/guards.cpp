#include "tacet/protocol/lease/guards.hpp"

#include <algorithm>

namespace tacet::lease {
namespace {

MemberSet those(const Votes& votes, MemberSet among, auto test) {
  MemberSet found = 0;
  for (MemberSet left = among; left != 0; left = rest_of(left)) {
    if (test(votes.latest.at(first_of(left)))) found |= only(first_of(left));
  }
  return found;
}

}  // namespace

Token Votes::next_token(MemberSet among) const {
  Token next = 0;
  for (MemberSet left = among; left != 0; left = rest_of(left)) {
    next = std::max(next, latest.at(first_of(left)).above + 1);
  }
  return next;
}

bool is_majority(const Config& config, MemberSet members) {
  // Several times for each vote, and std::popcount is a call on plain x86-64.
  for (int counted = 1; counted < config.majority(); ++counted) members = rest_of(members);
  return members != 0;
}

MemberSet Guards::fresh(const Votes& votes, Time since) const {
  return those(votes, votes.from, [&](const Votes::Latest& vote) { return vote.sent >= since; });
}

Time Guards::lease_start(const Context& context, const Votes& votes, MemberSet among) const {
  Time start = 0;
  for (MemberSet left = among; left != 0; left = rest_of(left)) {
    const Time sent = votes.latest.at(first_of(left)).sent;
    const auto as_late = [&](const Votes::Latest& vote) { return vote.sent >= sent; };
    if (sent > start && is_majority(context.config, those(votes, among, as_late))) start = sent;
  }
  return start;
}

std::optional<Guards::Entry> Guards::entry(const Config& config, const Votes& votes, MemberSet among) const {
  for (MemberSet left = among; left != 0; left = rest_of(left)) {
    const Token token = votes.latest.at(first_of(left)).upto;
    const MemberSet vouching = those(
        votes, among, [&](const Votes::Latest& vote) { return vote.above < token && token <= vote.upto; });
    if (is_majority(config, vouching)) return Entry{token, vouching};
  }
  return std::nullopt;
}

Span Guards::wait_after_restart(const Config& config, const VoterState& stored) const {
  if (!stored.joined) return std::max(config.longest_lease, config.vote_lifetime());
  if (config.standalone || !distrusts_disk()) return stored.lease;
  // A lone member has nobody to ask, but its disk may be from before others joined, and they will dial it.
  if (config.members == 1) return std::max(stored.lease, config.patience);
  return std::max(stored.lease, std::min(config.usual_lease, config.longest_lease));
}

const Guards& usual_guards() {
  static const Guards& guards = *new Guards;  // An agent's thread may outlive the statics.
  return guards;
}

}  // namespace tacet::lease
