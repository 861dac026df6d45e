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

// Nanoseconds on this host's own clock, which must not step back (CLOCK_BOOTTIME). It may stop, as a paused
// machine's does. Readings of different hosts are never compared.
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
inline constexpr Span renewals_per_lease = 6;

// Another agent, to the voter and the requester. Members are 0 to `members - 1` everywhere. A non-voting
// agent has any higher number, which is private to each member and may be reused once the link is down.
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
  // Of the membership that those two come from.
  std::uint64_t version = 0;
  // Whether it has a disk, and so may be or become a member.
  bool has_disk = true;
  // Whether no other agent can reach it, so that it is the only member for ever.
  bool standalone = false;
  // Whether members that are all empty may take it that no earlier holder still runs.
  bool forms_at_once = false;
  // Names this host's clock, which keeps counting from one run to the next for as long as this is the same.
  std::uint64_t boot = 0;
  // Names this run of this agent. Never 0, and never used twice in a cluster: draw it at random.
  std::uint64_t run = 1;

  // All agents of a cluster must agree on the next three.

  // No request may ask for more. Members that are all empty wait this long, and so does a vacant seat.
  Span longest_lease = 60 * second;
  // A vote counts only if it arrives within a window of the request that it answers. This is the window,
  // until a request finds it too short.
  Span longest_round_trip = 500 * millisecond;
  // How much faster one host's clock may run than another's, in parts per million. By default chrony slews by
  // up to a twelfth either way.
  std::int64_t drift_ppm = 182'000;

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
  // Tokens reserved by one write to the disk. They are fewer than the microseconds of a restart, so that
  // crashes cannot carry tokens ahead of the wall clock.
  Token token_block = Token{1} << 18U;
  // Every token exceeds this. It carries the order over a restored disk, and the loss of every member.
  Token token_floor = 0;
  const Guards* guards = &usual_guards();
  // The rest is the same for every run.
  TACET_FIELDS(self, members, version, forms_at_once, run);

  [[nodiscard]] constexpr bool is_member() const { return self < members; }
  [[nodiscard]] constexpr int majority() const { return static_cast<int>(members / 2) + 1; }
  // The size of the smallest set that meets every majority.
  [[nodiscard]] constexpr int blocking() const { return static_cast<int>((members + 1) / 2); }
  [[nodiscard]] constexpr MemberSet everyone() const { return (MemberSet{1} << members) - 1; }
  // What passes on the slowest clock while `span` passes on the fastest.
  [[nodiscard]] constexpr Span shortened(Span span) const {
    constexpr Span million = 1'000'000;
    const Span rate = million + drift_ppm;
    return (span / rate * million) + (span % rate * million / rate);
  }
  // After this time on a voter's clock, a vote that it sent is too old to count anywhere.
  [[nodiscard]] constexpr Span vote_lifetime(Span window = 0) const {
    const Span longest = window > longest_round_trip ? window : longest_round_trip;
    return longest + (((longest + 999) / 1000 * drift_ppm + 999) / 1000) + 1;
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

// A voter's word that it lets no rival in before `until` on its own clock. Shown to a later run of that
// voter, it proves that none has entered meanwhile, unless VoterState::receipts_since has voided it.
struct Receipt {
  // Names the voter, its clock and the membership.
  std::uint64_t voter = 0;
  Time until = 0;
  // When the request that it answers was sent, on the holder's clock.
  Time sent = 0;
  TACET_FIELDS(voter, until, sent);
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
  std::vector<Receipt> receipts{};
  TACET_FIELDS(name, place, mode, lease, who, token, valid_until, hold_until, receipts);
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
  // It is a minimum hold, and belongs on the disk.
  bool kept = false;
  Span window = 0;
  // In a handover: no rival that had this vote can have used a higher token.
  Token above = 0;
  // A minimum hold that was not counted down during a reboot, and may have ended long ago.
  bool undated = false;
  TACET_FIELDS(name, place, mode, epoch, token, lease, remaining, kept, window, above, undated);
};

std::string to_text(const StandingVote& vote);

// What a member keeps on disk of its voting. The default value stands for an empty state directory.
struct VoterState {
  // The run that found the directory empty. It changes only when the state is wiped.
  std::uint64_t identity = 0;
  // Whether this member may have voted since it got its identity.
  bool joined = false;
  // The identities of all members when the cluster was formed, if this member was among them.
  std::vector<std::uint64_t> founders;
  // This member has vouched for no token above this.
  Token ceiling = 0;
  // No vote that is missing from `votes` has a longer lease. It is 0 after an orderly stop.
  Span lease = 0;
  // The minimum holds and, after an orderly stop, every vote that stood.
  std::vector<StandingVote> votes;
  // No vote was given with a longer window.
  Span window = 0;
  // The latest membership in which it has learned the votes of those before.
  std::uint64_t version = 0;
  // The clock of the next two.
  std::uint64_t boot = 0;
  // When `votes` was listed.
  Time listed_at = 0;
  // It may have broken the receipts that it gave before this time, by recovering before they ran out.
  Time receipts_since = 0;
  TACET_FIELDS(identity, joined, founders, ceiling, lease, votes, window, version, boot, listed_at,
               receipts_since);
};

enum class Phase : std::uint8_t {
  // Not a member.
  non_voting,
  // Waits for all members to be empty, or for a seat, or for the votes of the membership before.
  joining,
  // Has restarted: renews holders, but lets nobody in until its old votes are known or expired.
  recovering,
  voting,
  stopped,
  // Another process has its seat.
  refused,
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
