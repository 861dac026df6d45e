#include "tacet/protocol/lease/admission.hpp"

#include <algorithm>

#include "tacet/protocol/lease/guards.hpp"

namespace tacet::lease {
namespace {

// Why the process is none of this cluster's, if it is not.
std::optional<Verdict> estrangement(const Membership& ours, const Link& link) {
  if (link.agrees) return std::nullopt;
  if (!link.heard) return Verdict::unknown;
  const Membership& theirs = link.heard->membership;
  if (theirs.cluster != ours.cluster)
    return ours.formed() && link.heard->belongs ? Verdict::foreign : Verdict::unknown;
  if (theirs.version != ours.version || theirs.seats == ours.seats) return std::nullopt;
  if (ours.formed()) return Verdict::foreign;
  return link.heard->address.empty() ? Verdict::unknown : Verdict::other_peers;
}

bool has_identity(const Membership& ours, const Link& link) {
  return !ours.formed() || ours.seats[link.seat].identity == link.heard->identity;
}

Verdict in_favour_of(const Occupant& rival) { return rival.voting ? Verdict::taken : Verdict::contested; }

}  // namespace

bool Link::is_verified() const { return heard && std::ranges::count(answers_at, heard->address) > 0; }

void Admission::judge(const Self& self, Links& links) {
  for (auto& [id, link] : links) {
    link.agrees = link.heard && link.heard->membership == self.membership;
    link.seat = estrangement(self.membership, link) ? nobody : self.membership.seat_at(link.heard->address);
  }
  find_occupants(self, links);
  std::map<std::uint64_t, Time> vacant_at;
  for (Peer seat = 0; seat < occupants_.size() && self.membership.formed() && self.seat != nobody; ++seat) {
    if (occupants_[seat].run != 0 || seat == self.seat) continue;
    const std::uint64_t identity = self.membership.seats[seat].identity;
    vacant_at[identity] =
        vacant_at_.try_emplace(identity, self.now + self.config.longest_lease).first->second;
  }
  vacant_at_ = std::move(vacant_at);
  next_due_ = never;
  const bool remembers = self.membership.formed() && self.config.guards->checks_run();
  if (remembers) hear_of_runs(self, links);
  for (auto& [id, link] : links) {
    link.verdict = verdict_on(self, link, links);
    if (!remembers || link.verdict != Verdict::member || self.seat == nobody) continue;
    occupants_[link.seat].accepted = true;
    remember(link.heard->identity, link.heard->run);
  }
}

void Admission::remember(std::uint64_t identity, std::uint64_t run) {
  constexpr std::size_t most = 8;
  std::vector<std::uint64_t>& runs = runs_[identity];
  std::erase(runs, run);
  if (runs.size() == most) runs.erase(runs.begin());
  runs.push_back(run);
}

// A member prefers what it sees itself. A non-voting agent cannot make a run recover, and so follows the
// members.
void Admission::hear_of_runs(const Self& self, const Links& links) {
  const std::vector<Seat>& seats = self.membership.seats;
  std::erase_if(
      runs_, [&](const auto& entry) { return std::ranges::count(seats, entry.first, &Seat::identity) == 0; });
  // Nobody is left who could speak for a lone member's run.
  if (seats.size() == 1) runs_.clear();
  for (const auto& [id, link] : links) {
    for (Peer seat = 0; link.occupies && link.agrees && seat < link.heard->occupants.size(); ++seat) {
      const Occupant& theirs = link.heard->occupants[seat];
      if (theirs.accepted && seat != self.seat && (self.seat == nobody || occupants_[seat].run == 0))
        remember(seats[seat].identity, theirs.run);
    }
  }
}

// A run that returns after another has had its seat knows nothing of that one's votes, and must recover.
bool Admission::is_superseded(const Greeting& greeting) const {
  const auto runs = runs_.find(greeting.identity);
  return greeting.phase == Phase::voting && runs != runs_.end() && runs->second.back() != greeting.run &&
         std::ranges::count(runs->second, greeting.run) > 0;
}

void Admission::find_occupants(const Self& self, Links& links) {
  occupants_.assign(self.membership.seats.size(), {});
  for (const bool incumbents : {true, false}) {
    for (auto& [id, link] : links) {
      if (link.occupies != incumbents) continue;
      const Peer seat = link.seat;
      link.occupies = seat != nobody && seat != self.seat && occupants_[seat].run == 0 &&
                      has_identity(self.membership, link) && link.is_verified();
      if (link.occupies) occupants_[seat] = {link.heard->run, link.heard->phase == Phase::voting};
    }
  }
}

Verdict Admission::verdict_on(const Self& self, const Link& link, const Links& links) {
  const Membership& ours = self.membership;
  if (const std::optional<Verdict> verdict = estrangement(ours, link)) return *verdict;
  const Greeting& greeting = *link.heard;
  const Peer seat = link.seat;
  if (seat == nobody) return Verdict::guest;
  if (seat == self.seat) return Verdict::taken;
  if (!has_identity(ours, link)) return verdict_on_stranger(self, link);
  if (!link.occupies && occupants_[seat].run != 0) return in_favour_of(occupants_[seat]);
  for (const auto& [id, other] : links) {
    if (!other.occupies || !other.agrees || other.heard->occupants.empty()) continue;
    const Occupant& rival = other.heard->occupants.at(seat);
    const bool yields = rival.voting || rival.accepted || greeting.phase != Phase::voting;
    if (rival.run != 0 && rival.run != greeting.run && yields && self.config.guards->checks_run())
      return in_favour_of(rival);
  }
  if (!link.occupies) return Verdict::unverified;
  return is_superseded(greeting) ? Verdict::taken : Verdict::member;
}

// It has a seat's address, and another identity.
Verdict Admission::verdict_on_stranger(const Self& self, const Link& link) {
  const Peer seat = link.seat;
  if (link.heard->belongs) return Verdict::replaced;
  if (occupants_[seat].run != 0) return Verdict::taken;
  const auto vacant = vacant_at_.find(self.membership.seats[seat].identity);
  if (vacant == vacant_at_.end() || !link.is_verified()) return Verdict::guest;
  if (self.now >= vacant->second) return Verdict::heir;
  next_due_ = std::min(next_due_, vacant->second);
  return Verdict::guest;
}

std::optional<Verdict> objection_among(const Links& links, bool voting) {
  for (const auto& [id, link] : links) {
    if (!link.occupies) continue;
    const Verdict verdict = link.heard->verdict;
    if (verdict == Verdict::taken || (verdict == Verdict::contested && !voting)) return verdict;
  }
  return std::nullopt;
}

}  // namespace tacet::lease
