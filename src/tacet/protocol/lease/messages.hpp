// What the agents of `leased-majority` say to each other, and what they ask of their driver.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tacet/base/fields.hpp"
#include "tacet/machine/machine.hpp"
#include "tacet/protocol/lease/membership.hpp"

namespace tacet::lease {

// Agents whose versions differ must not talk. Raise it when a message changes shape or meaning.
inline constexpr std::uint32_t wire_version = 2;

// The epoch of a request that has entered. It never yields again.
inline constexpr std::uint32_t held_epoch = std::numeric_limits<std::uint32_t>::max();

enum class Intent : std::uint8_t {
  // Vote when it is my turn, and say nothing until then. This keeps hand-offs cheap.
  wait_quietly,
  // Vote, or say that I am queued.
  wait,
  // The same, and tell me if somebody proves to hold the lock.
  attempt,
  // Only say that you are there: I reach no majority, or have no stamp yet.
  probe,
};

std::string_view to_text(Intent intent);

// The whole state of a request. One message asks, renews, yields and raises the token, so any
// copy makes up for all that were lost before it.
struct Request {
  static constexpr std::string_view kind = "request";
  std::string name;
  Place place;
  Mode mode = Mode::exclusive;
  Intent intent = Intent::wait;
  // Maekawa's YIELD: raising the epoch gives back every vote of a lower one.
  std::uint32_t epoch = 0;
  // The token proposed, or held.
  Token token = 0;
  Span lease = 0;
  // What is left of a holder's `hold_at_least`.
  Span keep = 0;
  // On the sender's clock. Voters only echo it.
  Time sent = 0;
  std::string who;
  // If not 0, it replaces Config::longest_round_trip.
  Span window = 0;
  std::vector<Receipt> receipts{};
  TACET_FIELDS(name, place, mode, intent, epoch, token, lease, keep, sent, who, window, receipts);
};

// What a voter knows of rivals that may have entered after a holder.
enum class Standing : std::uint8_t {
  // None can have, with its vote. Only such a vote renews.
  sure,
  // One has its vote, and has yet to give that back.
  contested,
  // It cannot tell.
  doubtful,
  // It cannot tell, and the receipt that it was shown has run out.
  lapsed,
  // One has.
  followed,
};

std::string_view to_text(Standing standing);

// A promise to vote for no conflicting request for one lease from the request's receipt.
struct Vote {
  static constexpr std::string_view kind = "vote";
  RequestId id;
  std::uint32_t epoch = 0;
  Time sent = 0;
  // The voter vouches for any token above `above` and up to `upto`: it exceeds those of earlier
  // holders, and the voter will not forget it.
  Token above = 0;
  Token upto = 0;
  Standing standing = Standing::sure;
  // For a Receipt.
  std::uint64_t voter = 0;
  Time until = 0;
  // How long the request was at the voter.
  Span delay = 0;
  // The minimum hold is on the voter's disk.
  bool kept = false;
  std::uint64_t version = 0;
  TACET_FIELDS(id, epoch, sent, above, upto, standing, voter, until, delay, kept, version);
};

// The voter is there and able to vote, but not for this request now.
struct Queued {
  static constexpr std::string_view kind = "queued";
  RequestId id;
  std::uint32_t epoch = 0;
  Time sent = 0;
  // The highest stamp that the voter has seen.
  std::uint64_t clock = 0;
  // Set if a holder has shown itself since this attempt arrived.
  bool held = false;
  std::string holder;
  TACET_FIELDS(id, epoch, sent, clock, held, holder);
};

// Maekawa's INQUIRE. The answer is a `Request`, or a `Release` if the request is over.
struct Inquire {
  static constexpr std::string_view kind = "inquire";
  std::string name;
  Place place;
  std::uint32_t epoch = 0;
  // Set if the vote is wanted back, unless the request has entered.
  bool yield = false;
  TACET_FIELDS(name, place, epoch, yield);
};

struct Release {
  static constexpr std::string_view kind = "release";
  std::string name;
  Place place;
  // At least the token that the request entered with, or 0 if it never did.
  Token token = 0;
  TACET_FIELDS(name, place, token);
};

// Opens a link, so that an agent that was away does not stamp its requests ahead of the queue.
struct Hello {
  static constexpr std::string_view kind = "hello";
  std::uint64_t clock = 0;
  TACET_FIELDS(clock);
};

// From a member that cannot vote yet to the others.
struct RecoveryQuery {
  // Saved scenarios and the simulator's figures know it by this word.
  static constexpr std::string_view kind = "survey";
  std::uint64_t run = 0;
  std::uint32_t round = 0;
  bool wants_votes = false;
  TACET_FIELDS(run, round, wants_votes);
};

// The answer to a `RecoveryQuery`.
struct Report {
  static constexpr std::string_view kind = "report";
  std::uint64_t run = 0;
  std::uint32_t round = 0;
  std::uint64_t identity = 0;
  bool joined = false;
  std::vector<std::uint64_t> founders;
  Token highest = 0;
  // Set if `votes` lists every vote of the sender that stands, those of its earlier runs too. Otherwise it
  // lists the minimum holds.
  bool complete = false;
  std::vector<StandingVote> votes;
  // The longest that the sender has been asked for.
  Span lease = 0;
  TACET_FIELDS(run, round, identity, joined, founders, highest, complete, votes, lease);
};

// The votes that stood when the membership changed, for a member that has yet to learn them.
struct Handover {
  static constexpr std::string_view kind = "handover";
  std::uint64_t version = 0;
  // The sender has learned them itself, and so lists all. Otherwise it lists its own.
  bool merged = false;
  Token highest = 0;
  std::vector<StandingVote> votes;
  TACET_FIELDS(version, merged, highest, votes);
};

// These leave out the last fields where they have their defaults.
std::string to_text(const Request& request);
std::string to_text(const Vote& vote);
std::string to_text(const Report& report);

// Node takes the last four, and passes on the rest.
using Message = std::variant<Request, Vote, Queued, Inquire, Release, Hello, RecoveryQuery, Report, Handover,
                             Greeting, Proposal, Promise>;

template <class Kind, class... Kinds>
constexpr bool is_one_of = (std::is_same_v<Kind, Kinds> || ...);

// The most bytes that a list of votes may take: all of them in a Report or on the disk; the minimum holds
// alone; and all of them in a Handover.
inline constexpr std::size_t max_vote_list_bytes = std::size_t{512} << 10U;
inline constexpr std::size_t max_hold_list_bytes = std::size_t{3} << 20U;
inline constexpr std::size_t max_handover_bytes = std::size_t{28} << 20U;

enum class Outcome : std::uint8_t {
  // The client may enter, and stay until `valid_until`.
  granted,
  // The holder may stay until the new `valid_until`.
  extended,
  // The wait is over and somebody else has the lock. The request is gone.
  busy,
  // The wait is over and no majority answered. The request is gone.
  no_majority,
  // `valid_until` has passed, or a rival may have entered while this clock stood still. Give `Leave` once the
  // client has stopped.
  lost,
};

// What has become of a request.
struct Notice {
  Outcome outcome = Outcome::granted;
  RequestId id;
  Token token = 0;
  Time valid_until = 0;
};

// No message is for this agent itself, or for a peer whose link is down. Nothing need wait for a write, and
// no other is asked for until on_stored().
struct Out : tacet::Out<Message, lease::Stored> {
  std::vector<Notice> notices;
  // For Node to store.
  std::optional<VoterState> voter_state;

  [[nodiscard]] bool any() const { return !notices.empty(); }
  void clear() {
    tacet::Out<Message, lease::Stored>::clear();
    notices.clear();
  }
};

}  // namespace tacet::lease
