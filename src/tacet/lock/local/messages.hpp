#pragma once

// The frames between a client and its host's agent: those of the machines, and those of `tacet status`.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tacet/base/detail/wire.hpp"
#include "tacet/base/error.hpp"
#include "tacet/lock/local/clock.hpp"
#include "tacet/lock/local/mark.hpp"
#include "tacet/net/frame.hpp"
#include "tacet/protocol/lease/local_messages.hpp"

namespace tacet::lock {

using namespace lease::local;
using lease::shortest_lease;

// Every frame carries this as its kind.
inline constexpr std::uint8_t local_version = 2;

inline constexpr std::size_t longest_label = 64;
inline constexpr std::size_t largest_request = std::size_t{8} << 10U;
inline constexpr std::size_t largest_reply = std::size_t{32} << 20U;

// An agent answers an Order within this time.
inline constexpr Span longest_change = 20 * second;

// Names the client for `tacet status`.
struct Introduce {
  std::string label;
  // Set by one that runs a command. If it hangs up as a holder, the lock is kept while that command lives.
  Mark mark = 0;
  TACET_FIELDS(label, mark);
};

// The process that connected is about to exit, and what its command left running keeps the lock.
struct Linger {};

// Asks for Status.
struct Inspect {};

using ToAgent = std::variant<Introduce, Acquire, Resume, Release, Explain, Inspect, Order, Linger>;

struct MemberStatus {
  std::string address;
  bool self = false;
  bool reachable = false;
  std::optional<lease::Phase> phase;
  std::optional<Span> round_trip;
  std::string trouble;
  // This agent and that member accept each other.
  bool counts = true;
  TACET_FIELDS(address, self, reachable, phase, round_trip, trouble, counts);
};

struct ClaimStatus {
  std::string name;
  lease::Mode mode = lease::Mode::exclusive;
  bool holds = false;
  std::string who;
  lease::Token token = 0;
  Span lease_left = 0;
  TACET_FIELDS(name, mode, holds, who, token, lease_left);
};

// The holders of each name and then its waiters, as one member sees them.
struct Listing {
  std::vector<ClaimStatus> claims;  // Cut short if it would not fit in a reply.
  std::uint64_t holders = 0;
  std::uint64_t waiters = 0;
  TACET_FIELDS(claims, holders, waiters);
};

struct Status {
  // 0 until it is formed.
  std::uint64_t cluster = 0;
  std::uint64_t version = 0;
  std::vector<MemberStatus> members{};
  // Of this agent.
  lease::Phase phase{};
  bool can_grant = false;
  std::string why_not{};
  // Processes that claim a seat which is not theirs: now, and since this agent started.
  std::uint64_t refused = 0;
  std::uint64_t refusals = 0;
  std::uint64_t grants = 0;  // To this agent's clients, since it started.
  lease::Token token_ceiling = 0;
  Listing listing{};
  TACET_FIELDS(cluster, version, members, phase, can_grant, why_not, refused, refusals, grants, token_ceiling,
               listing);
};

inline constexpr const char* two_members_warning =
    "a cluster of two members survives the loss of neither; three survive the loss of one";

// Sixteen hexadecimal digits.
inline std::string cluster_name(std::uint64_t cluster) {
  std::string digits(16, '0');
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit, cluster >>= 4U)
    *digit = "0123456789abcdef"[cluster % 16];
  return digits;
}

using FromAgent = std::variant<Granted, Extended, Ended, Released, Waiting, Status, Answer>;

// Appends `message` as one frame. `scratch` is only there to be used again.
template <class Message>
void append_message(net::Buffer& out, const Message& message, net::Buffer& scratch) {
  scratch.clear();
  wire::encode(scratch, message);
  net::append_frame(out, {.kind = local_version, .payload = scratch});
}

template <class Kind, class... Kinds>
constexpr std::size_t index_among(std::type_identity<std::variant<Kinds...>> /*message*/) {
  static_assert((std::is_same_v<Kind, Kinds> || ...));
  std::size_t index = 0;
  static_cast<void>(((!std::is_same_v<Kind, Kinds> && ++index != 0) && ...));
  return index;
}

// As append_message() of a Message that holds `kind`, without making one.
template <class Message, class Kind>
void append_as(net::Buffer& out, const Kind& kind, net::Buffer& scratch) {
  constexpr std::size_t index = index_among<Kind>(std::type_identity<Message>());
  append_message(out, std::tie(index, kind), scratch);
}

// Throws PeerError.
template <class Message>
Message read_message(net::Frame frame) {
  if (frame.kind != local_version) {
    throw PeerError("the agent and its client are versions of tacet that cannot talk to each other");
  }
  return wire::from_bytes<Message>(frame.payload);
}

}  // namespace tacet::lock
