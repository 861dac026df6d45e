#pragma once

#include <map>

#include "tacet/protocol/lease/membership.hpp"

namespace tacet::lease {

// One connection to another agent's process.
struct Link {
  // Of the addresses that this agent has dialed.
  std::vector<std::string> answers_at;
  std::optional<Greeting> heard;
  // In the last greeting that it was sent.
  std::optional<Verdict> told;
  // It has this agent's membership.
  bool agrees = false;
  // The seat at the address that it claims, or `nobody`.
  Peer seat = nobody;
  // It is the process that this agent has for its seat, and stays so until it is gone.
  bool occupies = false;
  Verdict verdict = Verdict::unknown;
  // What the lock calls it, while each end welcomes the other.
  Peer peer = nobody;
  // Whether it has been sent a Handover, and if so its `merged`.
  std::optional<bool> handed;
  TACET_FIELDS(answers_at, heard, told, agrees, seat, occupies, verdict, peer, handed);

  // It answers at the address that it claims.
  [[nodiscard]] bool is_verified() const;
};
using Links = std::map<NodeId, Link>;

// Decides which process, if any, this agent takes for the member in each seat.
//
// It must have the seat's identity, and answer at the seat's address. A copy of its disk has the identity
// too, so an agent keeps the run that it has, and the members tell each other whom they have.
class Admission {
 public:
  struct Self {
    const Config& config;
    const Membership& membership;
    // Its seat, or `nobody`.
    Peer seat;
    Time now;
  };

  // Brings each link up to date, from `agrees` to `verdict`.
  void judge(const Self& self, Links& links);

  // Of the last judge().
  [[nodiscard]] const std::vector<Occupant>& occupants() const { return occupants_; }
  // When a guest that waits for a seat becomes its heir.
  [[nodiscard]] Time next_due() const { return next_due_; }

 private:
  void find_occupants(const Self& self, Links& links);
  void remember(std::uint64_t identity, std::uint64_t run);
  void hear_of_runs(const Self& self, const Links& links);
  [[nodiscard]] bool is_superseded(const Greeting& greeting) const;
  Verdict verdict_on(const Self& self, const Link& link, const Links& links);
  Verdict verdict_on_stranger(const Self& self, const Link& link);

  std::vector<Occupant> occupants_;
  // By identity, for the seats that have no occupant: when they may be taken.
  std::map<std::uint64_t, Time> vacant_at_;
  // By identity: the last few runs that it has accepted or heard of, in order.
  std::map<std::uint64_t, std::vector<std::uint64_t>> runs_;
  Time next_due_ = never;

 public:
  TACET_FIELDS(occupants_, vacant_at_, runs_, next_due_);
};

// The refusal of a member that this agent must heed, if there is one. One that votes need not give way to a
// process that does not.
std::optional<Verdict> objection_among(const Links& links, bool voting);

}  // namespace tacet::lease
