// What a client and its host's agent say to each other about locks. The client numbers its own requests, so
// callers that share a connection never share a lock. The agent releases a lock only when told to, or when
// the connection closes.
#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "tacet/protocol/lease/types.hpp"

namespace tacet::lease::local {

inline constexpr std::size_t longest_name = 1024;
inline constexpr Span default_lease = 10 * second;

using ClaimId = std::uint64_t;

struct Acquire {
  ClaimId id = 0;
  std::string name;
  Mode mode = Mode::exclusive;
  Span lease = 0;  // 0 leaves it to the agent.
  Span wait = never;
  Span hold_at_least = 0;
  std::uint64_t stamp = 0;  // The place that it had in the queue before the agent restarted.
  TACET_FIELDS(id, name, mode, lease, wait, hold_at_least, stamp);
};

// Hands a held lock to an agent that has restarted.
struct Resume {
  ClaimId id = 0;
  Ticket ticket;
  TACET_FIELDS(id, ticket);
};

struct Release {
  ClaimId id = 0;
  bool confirm = false;
  // The command never started, so a minimum hold is given back.
  bool unused = false;
  TACET_FIELDS(id, confirm, unused);
};

// Asks for Waiting.
struct Explain {
  ClaimId id = 0;
  TACET_FIELDS(id);
};

using Call = std::variant<Acquire, Resume, Release, Explain>;

struct Granted {
  ClaimId id = 0;
  Ticket ticket;
  Time at = 0;
  TACET_FIELDS(id, ticket, at);
};

struct Extended {
  ClaimId id = 0;
  Time valid_until = 0;
  std::vector<Receipt> receipts{};
  TACET_FIELDS(id, valid_until, receipts);
};

enum class Ending : std::uint8_t { busy, no_majority, lost, refused, no_agent };

struct Ended {
  ClaimId id = 0;
  Ending ending = Ending::refused;
  std::string reason;
  // Somebody else may have the lock already.
  bool lapsed = false;
  TACET_FIELDS(id, ending, reason, lapsed);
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

using Reply = std::variant<Granted, Extended, Ended, Released, Waiting>;

// `tacet init`, `tacet member add` or `tacet member remove`.
struct Order {
  enum class Verb : std::uint8_t { init, add, remove };
  Verb verb = Verb::init;
  std::string address;
  TACET_FIELDS(verb, address);
};

struct Answer {
  enum class Result : std::uint8_t { done, refused, timed_out };
  Result result = Result::done;
  std::string remark;
  TACET_FIELDS(result, remark);
};

}  // namespace tacet::lease::local
