// The vocabulary of `leased-majority`: times, names, settings and stored state.
#pragma once

#include <bit>
#include <compare>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "tacet/base/fields.hpp"
#include "tacet/machine/machine.hpp"

namespace tacet::lease {

// Nanoseconds on this host's own clock, which must never step back and must run during suspend
// (CLOCK_BOOTTIME). Readings of different hosts are never compared.
using Time = std::int64_t;
// A length of time in nanoseconds.
using Span = std::int64_t;
inline constexpr Span millisecond = 1'000'000;
inline constexpr Span second = 1000 * millisecond;
inline constexpr Time never = std::numeric_limits<Time>::max();

// `span` after `time`, or `never` if that is out of range.
constexpr Time after(Time time, Span span) { return time > never - span ? never : time + span; }

// Such as "2.5 s".
std::string seconds_text(Span span);

// The lock's machines take a tick to be a nanosecond.
constexpr Time time_at(const Site& site) { return static_cast<Time>(site.now); }
constexpr Site site_at(Time now) { return {.now = static_cast<Ticks>(now)}; }
constexpr Ticks ticks_until(Time due, Time now) { return due > now ? static_cast<Ticks>(due - now) : 0; }

inline constexpr Span shortest_lease = 100 * millisecond;

// A lease outlasts several failed renewals.
inline constexpr Span renewals_per_lease = 5;

// The far end of a link. Members are 0 to `members - 1` everywhere. A non-voting agent has
// any higher number, which is private to each member and may be reused once the link is down.
using Peer = std::uint32_t;
inline constexpr Peer nobody = std::numeric_limits<Peer>::max();
inline constexpr std::uint32_t max_members = 9;
// Bit i stands for member i.
using MemberSet = std::uint32_t;

constexpr MemberSet only(Peer member) { return MemberSet{1} << member; }
constexpr Peer first_of(MemberSet members) { return static_cast<Peer>(std::countr_zero(members)); }
constexpr MemberSet rest_of(MemberSet members) { return members & (members - 1); }

using Token = std::uint64_t;
// Tokens, stamps and spans stay below this, so that sums of them cannot overflow.
inline constexpr std::uint64_t number_limit = std::uint64_t{1} << 62U;

enum class Mode : std::uint8_t { exclusive, shared };

std::string_view to_text(Mode mode);

constexpr bool conflict(Mode a, Mode b) { return a == Mode::exclusive || b == Mode::exclusive; }

// Names one request for ever, so that late votes and releases cannot be taken for another's.
struct RequestId {
  std::uint64_t run = 0;
  std::uint64_t serial = 0;
  TACET_FIELDS(run, serial);
  auto operator<=>(const RequestId&) const = default;
};

// A request's position in every voter's queue: its Lamport stamp, with ties broken by id.
struct Place {
  std::uint64_t stamp = 0;
  RequestId id;
  TACET_FIELDS(stamp, id);
  auto operator<=>(const Place&) const = default;
};

class Guards;
const Guards& usual_guards();

struct Config {
  // This member's index, or any number from `members` up for a non-voting agent.
  Peer self = 0;
  std::uint32_t members = 1;
  // Names this run of this agent. Never 0, and never used twice in a cluster: draw it at random.
  std::uint64_t run = 1;

  // All agents of a cluster must agree on `members` and on the next three.

  // No request may ask for more. A wiped member waits this long.
  Span longest_lease = 60 * second;
  // A vote counts only if it arrives within this time of the request that it answers.
  Span longest_round_trip = 500 * millisecond;
  // How much faster one host's clock may run than another's, in parts per million.
  std::int64_t drift_ppm = 10'000;

  // No client may ask for less.
  Span shortest_lease = lease::shortest_lease;
  // Requests with a lease up to this never wait for the disk.
  Span usual_lease = 10 * second;
  // The pause before an unanswered message is sent again.
  Span resend = 100 * millisecond;
  // How long a majority may stay silent before a request counts as having none.
  Span patience = 2 * second;
  // Timers are served at most this often, which bounds their cost when there are many requests.
  Span timer_step = 5 * millisecond;
  // Tokens reserved by one write to the disk.
  Token token_block = Token{1} << 20U;
  // Every token exceeds this. It carries the order over when a cluster is formed again.
  Token token_floor = 0;
  const Guards* guards = &usual_guards();
  // The rest is the same for every run.
  TACET_FIELDS(run);

  [[nodiscard]] constexpr bool is_member() const { return self < members; }
  [[nodiscard]] constexpr int majority() const { return static_cast<int>(members / 2) + 1; }
  // The size of the smallest set that meets every majority.
  [[nodiscard]] constexpr int blocking() const { return static_cast<int>((members + 1) / 2); }
  [[nodiscard]] constexpr MemberSet everyone() const { return (MemberSet{1} << members) - 1; }
  [[nodiscard]] constexpr Span drift_over(Span span) const {
    return ((span + 999) / 1000 * drift_ppm + 999) / 1000;
  }
  // After this time on a voter's clock, a vote that it sent is too old to count anywhere.
  [[nodiscard]] constexpr Span vote_lifetime() const {
    return longest_round_trip + drift_over(longest_round_trip) + 1;
  }
};

// What a client wants.
struct Ask {
  static constexpr std::string_view kind = "ask";
  std::string name;
  Mode mode = Mode::exclusive;
  Span lease = 10 * second;
  // How long to wait for others: `never` is without limit, and 0 is flock's `-n`.
  Span wait = never;
  // Keep the lock this long from entry, even if it is released sooner or this host dies.
  Span hold_at_least = 0;
  // Shown to those who look at the lock. It has no effect.
  std::string who{};
  // The stamp of an earlier request whose place in the queue this one takes, or 0.
  std::uint64_t stamp = 0;
};

// All that a holder needs to keep its lock when its agent restarts.
struct Ticket {
  std::string name;
  Place place;
  Mode mode = Mode::exclusive;
  Span lease = 0;
  std::string who;
  // 0 until the lock is granted.
  Token token = 0;
  // No conflicting request enters before this time.
  Time valid_until = 0;
  Time hold_until = 0;
  TACET_FIELDS(name, place, mode, lease, who, token, valid_until, hold_until);
};

// A vote that stands, as one run of a member hands it to another.
struct StandingVote {
  std::string name;
  Place place;
  Mode mode = Mode::exclusive;
  std::uint32_t epoch = 0;
  Token token = 0;
  Span lease = 0;
  Span remaining = 0;
  TACET_FIELDS(name, place, mode, epoch, token, lease, remaining);
};

// What a member keeps on disk. The default value stands for an empty state directory.
struct Stored {
  // The run that found the directory empty. It changes only when the state is wiped.
  std::uint64_t identity = 0;
  // Whether this member may have voted since it got its identity.
  bool joined = false;
  // The identities of all members when the cluster was formed, if this member was among them.
  std::vector<std::uint64_t> founders;
  // This member has vouched for no token above this.
  Token ceiling = 0;
  // No vote that is missing from `votes` has a longer lease.
  Span lease = 0;
  // The votes that stood at an orderly stop.
  std::vector<StandingVote> votes;
  TACET_FIELDS(identity, joined, founders, ceiling, lease, votes);
};

enum class Phase : std::uint8_t {
  // Not a member.
  non_voting,
  // Has no state: waits for all members to be empty, or to learn from those that are not.
  joining,
  // Has restarted: renews holders, but lets nobody in until its old votes are known or expired.
  recovering,
  voting,
  stopped,
};

std::string_view to_text(Phase phase);

// One request, as a voter sees it.
struct ClaimView {
  RequestId id;
  Mode mode = Mode::exclusive;
  std::string who;
  // Whether it has this member's vote. If so it holds the lock, or is about to.
  bool voted = false;
  Token token = 0;
  Time expires = 0;
};

// One busy name, as a voter sees it: those with its vote, then the waiters in order.
struct LockView {
  std::string name;
  std::vector<ClaimView> claims;
};

// Why a request still waits.
struct WaitView {
  // False while too few members answer, in which case nothing is known of any holder.
  bool has_majority = false;
  // The members that are not answering, or cannot vote yet.
  MemberSet missing = 0;
  // The `who` of a request that is in the way, if a voter has named one.
  std::string holder;
};

}  // namespace tacet::lease
