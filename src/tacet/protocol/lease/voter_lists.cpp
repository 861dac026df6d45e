// A voter's votes as lists: for its disk, and for other members.

#include <algorithm>

#include "tacet/protocol/lease/voter.hpp"

namespace tacet::lease {
namespace {

// The most that a vote encodes to.
std::size_t bytes_for(const std::string& name) { return name.size() + 96; }

}  // namespace

StandingVote Voter::listed(const std::string& name, const Claims::value_type& claim, Time now) {
  const auto& [place, voted] = claim;
  return {name,
          place,
          voted.mode,
          voted.epoch,
          voted.token,
          voted.lease,
          std::max<Span>(voted.expires - now, 0),
          voted.keeping != Keeping::none,
          voted.window,
          voted.above};
}

std::optional<std::vector<StandingVote>> Voter::standing_votes(Time now, std::size_t most_bytes) const {
  std::vector<StandingVote> votes;
  std::size_t bytes = 0;
  for (const auto& [name, lock] : locks_) {
    for (const auto& claim : lock.granted) {
      bytes += bytes_for(name);
      if (bytes >= most_bytes) return std::nullopt;
      votes.push_back(listed(name, claim, now));
    }
  }
  return votes;
}

std::vector<StandingVote> Voter::holds(Time now) const {
  std::vector<StandingVote> votes;
  for (const auto& [name, lock] : locks_) {
    for (const auto& claim : lock.granted) {
      if (claim.second.keeping >= Keeping::writing) votes.push_back(listed(name, claim, now));
    }
  }
  return votes;
}

void Voter::set_kept(Claim& claim, bool kept) {
  if (kept == (claim.keeping != Keeping::none)) return;
  claim.keeping = kept ? Keeping::unwritten : Keeping::none;
  holds_changed_ = true;
}

std::vector<StandingVote> Voter::begin_write(Time now) {
  std::vector<StandingVote> votes = holds(now);
  if (!std::exchange(holds_changed_, false)) return votes;
  std::size_t bytes = 0;
  for (const StandingVote& vote : votes) bytes += bytes_for(vote.name);
  for (auto& [name, lock] : locks_) {
    for (auto& claim : lock.granted) {
      if (claim.second.keeping != Keeping::unwritten) continue;
      bytes += bytes_for(name);
      if (bytes >= max_hold_list_bytes) return votes;
      claim.second.keeping = Keeping::writing;
      votes.push_back(listed(name, claim, now));
    }
  }
  return votes;
}

void Voter::end_write(const Context& context) {
  for (Entry& entry : locks_) {
    for (auto& claim : entry.second.granted) {
      if (claim.second.keeping != Keeping::writing) continue;
      claim.second.keeping = Keeping::written;
      confirm(context, entry, claim);
    }
  }
}

void Voter::take_over(const Context& context, const std::vector<Handover>& lists, std::size_t witnesses) {
  std::map<Place, std::vector<Token>> testimony;
  for (const Handover& list : lists) raise_floor(list.highest);
  for (const Handover& list : lists) {
    for (const StandingVote& vote : list.votes) {
      inherit(context, vote);
      testimony[vote.place].push_back(vote.above);
    }
  }
  // Any rival had a vote from one of the witnesses.
  for (auto& [name, lock] : locks_) {
    for (auto& [place, claim] : lock.granted) {
      std::vector<Token>& bounds = testimony[place];
      std::ranges::sort(bounds);
      claim.above = bounds.size() >= witnesses ? bounds[witnesses - 1] : lock.floor;
    }
  }
}

}  // namespace tacet::lease
