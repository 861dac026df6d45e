// Who the members are, and what agents say to each other about that.
#pragma once

#include <optional>

#include "tacet/protocol/lease/types.hpp"

namespace tacet::lease {

struct Seat {
  std::string address;
  // VoterState::identity of the one member that may sit here. It is 0 until the cluster is formed.
  std::uint64_t identity = 0;
  TACET_FIELDS(address, identity);
  auto operator<=>(const Seat&) const = default;
};

// One of a cluster's agreed configurations.
struct Membership {
  // 0 until the cluster is formed.
  std::uint64_t cluster = 0;
  // 0 for the founders, and one more at each change.
  std::uint64_t version = 0;
  // In order of address.
  std::vector<Seat> seats;
  // The identities of the version before.
  std::vector<std::uint64_t> predecessors;
  TACET_FIELDS(cluster, version, seats, predecessors);
  bool operator==(const Membership&) const = default;

  static Membership unformed(const std::vector<std::string>& addresses);
  // `identities` are in the order of the seats.
  [[nodiscard]] Membership founded_by(const std::vector<std::uint64_t>& identities) const;
  // The next version. An identity of 0 removes the seat.
  [[nodiscard]] Membership with(const Seat& seat) const;

  [[nodiscard]] bool formed() const { return cluster != 0; }
  [[nodiscard]] bool is_sound() const;
  // `nobody` if there is none.
  [[nodiscard]] Peer seat_at(std::string_view address) const;
  [[nodiscard]] bool has(std::string_view address, std::uint64_t identity) const;
  [[nodiscard]] int majority() const { return static_cast<int>(seats.size() / 2) + 1; }
};

std::vector<std::string> addresses_in(const Membership& membership);

// "2:[a=17,b=4]"
std::string to_text(const Membership& membership);

// What one agent takes the process at the other end of a link for.
enum class Verdict : std::uint8_t {
  // It has not greeted, or has yet to learn of the cluster.
  unknown,
  // It claims a seat, and does not answer at that seat's address.
  unverified,

  member,
  // It may ask, and not vote.
  guest,
  // A guest that is empty, and may take the seat at its address.
  heir,

  // The rest are refusals.
  // It belongs to another cluster.
  foreign,
  // Both are empty, and were given different members.
  other_peers,
  // It has been replaced.
  replaced,
  // Another process votes in its seat.
  taken,
  // Another process claims its seat too, and does not vote.
  contested,
};

constexpr bool is_welcome(Verdict verdict) { return verdict >= Verdict::member && verdict <= Verdict::heir; }
constexpr bool is_refusal(Verdict verdict) { return verdict >= Verdict::foreign; }
std::string_view to_text(Verdict verdict);

// The process that an agent finds at a seat's address.
struct Occupant {
  // 0 if there is none.
  std::uint64_t run = 0;
  bool voting = false;
  // The agent takes it for the member, and so may have helped it to recover.
  bool accepted = false;
  TACET_FIELDS(run, voting, accepted);
  bool operator==(const Occupant&) const = default;
};

// Opens each link, and is sent again whenever any of it changes.
struct Greeting {
  static constexpr std::string_view kind = "greeting";
  Membership membership;
  // Empty for an agent that has no disk.
  std::string address;
  std::uint64_t identity = 0;
  std::uint64_t run = 0;
  Phase phase = Phase::non_voting;
  // It has been a member of this cluster.
  bool belongs = false;
  // It has a seat, and waits for a Handover.
  bool behind = false;
  // An operator has said that the cluster is new.
  bool initialized = false;
  // One for each seat, from a member.
  std::vector<Occupant> occupants;
  // On the receiver.
  Verdict verdict = Verdict::unknown;
  TACET_FIELDS(membership, address, identity, run, phase, belongs, behind, initialized, occupants, verdict);
  bool operator==(const Greeting&) const = default;
};

// Only what changes on one link.
std::string to_text(const Greeting& greeting);

// The membership after `version` is chosen by single-decree Paxos among the members of `version`.
struct Ballot {
  std::uint64_t round = 0;
  std::uint64_t run = 0;
  TACET_FIELDS(round, run);
  auto operator<=>(const Ballot&) const = default;
};

// What a member keeps on disk of that choice.
struct AcceptorState {
  Ballot promised;
  Ballot accepted;
  std::optional<Membership> value;
  TACET_FIELDS(promised, accepted, value);
};

// Paxos's PREPARE, or with a value its ACCEPT.
struct Proposal {
  static constexpr std::string_view kind = "proposal";
  std::uint64_t version = 0;
  Ballot ballot;
  // The sender means to take a seat itself.
  bool claims_seat = false;
  std::optional<Membership> value;
  TACET_FIELDS(version, ballot, claims_seat, value);
};

// The answer to either, once it is on the disk.
struct Promise {
  static constexpr std::string_view kind = "promise";
  std::uint64_t version = 0;
  AcceptorState state;
  TACET_FIELDS(version, state);
};

// All that a member keeps on disk.
struct Stored {
  VoterState voter;
  // Not formed until one has had a seat for this member.
  Membership membership{};
  AcceptorState acceptor{};
  TACET_FIELDS(voter, membership, acceptor);
};

}  // namespace tacet::lease
