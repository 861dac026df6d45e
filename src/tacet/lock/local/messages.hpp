#pragma once

// What a client and its host's agent say to each other. The client numbers its own requests, so callers that
// share a connection never share a lock. The agent releases a lock only when told to, or when the last
// process that has the connection open is gone.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tacet/base/detail/wire.hpp"
#include "tacet/base/error.hpp"
#include "tacet/lock/local/clock.hpp"
#include "tacet/net/frame.hpp"

namespace tacet::lock {

// Every frame carries this as its kind.
inline constexpr std::uint8_t local_version = 1;

inline constexpr std::size_t longest_name = 1024;
inline constexpr std::size_t longest_label = 64;
inline constexpr Span shortest_lease = 100 * millisecond;
inline constexpr Span default_lease = 10 * second;
inline constexpr std::size_t largest_request = std::size_t{8} << 10U;
inline constexpr std::size_t largest_reply = std::size_t{32} << 20U;

using ClaimId = std::uint64_t;

// Names the client for `tacet status`.
struct Introduce {
  std::string label;
  TACET_FIELDS(label);
};

struct Acquire {
  ClaimId id = 0;
  std::string name;
  lease::Mode mode = lease::Mode::exclusive;
  Span lease = 0;  // 0 leaves it to the agent.
  Span wait = never;
  Span hold_at_least = 0;
  std::uint64_t stamp = 0;  // The place that it had in the queue before the agent restarted.
  TACET_FIELDS(id, name, mode, lease, wait, hold_at_least, stamp);
};

// Hands a held lock to an agent that has restarted.
struct Resume {
  ClaimId id = 0;
  lease::Ticket ticket;
  TACET_FIELDS(id, ticket);
};

struct Release {
  ClaimId id = 0;
  bool confirm = false;
  TACET_FIELDS(id, confirm);
};

// Asks for Waiting.
struct Explain {
  ClaimId id = 0;
  TACET_FIELDS(id);
};

// Asks for Status.
struct Inspect {};

using ToAgent = std::variant<Introduce, Acquire, Resume, Release, Explain, Inspect>;

struct Granted {
  ClaimId id = 0;
  lease::Ticket ticket;
  Time at = 0;
  TACET_FIELDS(id, ticket, at);
};

struct Extended {
  ClaimId id = 0;
  Time valid_until = 0;
  TACET_FIELDS(id, valid_until);
};

enum class Ending : std::uint8_t { busy, no_majority, lost, refused, no_agent };

struct Ended {
  ClaimId id = 0;
  Ending ending = Ending::refused;
  std::string reason;
  TACET_FIELDS(id, ending, reason);
};

struct Released {
  ClaimId id = 0;
  TACET_FIELDS(id);
};

struct Waiting {
  ClaimId id = 0;
  std::uint64_t stamp = 0;
  bool has_majority = false;
  std::string reason;
  TACET_FIELDS(id, stamp, has_majority, reason);
};

struct MemberStatus {
  std::string address;
  bool self = false;
  bool reachable = false;
  std::optional<lease::Phase> phase;
  std::optional<Span> round_trip;
  std::string trouble;
  TACET_FIELDS(address, self, reachable, phase, round_trip, trouble);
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
  std::vector<MemberStatus> members;
  bool can_grant = false;
  std::uint64_t grants = 0;  // To this agent's clients, since it started.
  lease::Token token_ceiling = 0;
  Listing listing;
  TACET_FIELDS(members, can_grant, grants, token_ceiling, listing);
};

using FromAgent = std::variant<Granted, Extended, Ended, Released, Waiting, Status>;

// Appends `message` as one frame. `scratch` is only there to be used again.
template <class Message>
void append_message(net::Buffer& out, const Message& message, net::Buffer& scratch) {
  scratch.clear();
  wire::encode(scratch, message);
  net::append_frame(out, {.kind = local_version, .payload = scratch});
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
