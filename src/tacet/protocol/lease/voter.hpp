#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tacet/base/fields.hpp"
#include "tacet/protocol/lease/context.hpp"

namespace tacet::lease {

// What a member's history and its disk allow its voter to promise.
struct Permit {
  // It may vote for requests that have entered.
  bool renew = false;
  // It may vote for requests that have not.
  bool admit = false;
  Token ceiling = 0;
  Span lease = 0;
  Span window = 0;
  // What its receipts call it.
  std::uint64_t name = 0;
  // As in VoterState.
  Time receipts_since = 0;
  TACET_FIELDS(renew, admit, ceiling, lease, window, name, receipts_since);
  bool operator==(const Permit&) const = default;
};

// Maekawa's arbiter, with a queue for each busy name and votes that expire.
//
// A request that says it has entered passes the queue. Otherwise a holder would lose its lock
// when one of its voters died and the others had voted for a waiter. But its clock may have stopped, and
// a rival followed it. So the vote renews only if the voter is sure that none has entered with its help: it
// has kept this vote throughout, or has vouched for no higher token, or is shown a receipt that has not run
// out, and that it has honoured.
class Voter {
 public:
  void on(const Context& context, Peer from, const Request& request);
  void on(const Context& context, const Release& release);
  void link_up(const Context& context, Peer peer);
  void link_down(const Context& context, Peer peer);
  void tick(const Context& context);

  void set_permit(const Context& context, const Permit& permit);
  // Every token from now on exceeds this.
  void raise_floor(Token floor);
  // Honours a vote that an earlier run of this member gave, or may have given.
  void inherit(const Context& context, const StandingVote& vote);

  // Takes on all the votes of the memberships before. A holder is beyond doubt if `witnesses` of the lists
  // are sure of it.
  void take_over(const Context& context, const std::vector<Handover>& lists, std::size_t witnesses);

  // Whether the minimum holds are other than at the last begin_write().
  [[nodiscard]] bool holds_changed() const { return holds_changed_; }
  // The minimum holds, for a write. Its end is when their holders are told.
  std::vector<StandingVote> begin_write(Time now);
  void end_write(const Context& context);

  // Nothing if the list would be longer than that.
  [[nodiscard]] std::optional<std::vector<StandingVote>> standing_votes(Time now,
                                                                        std::size_t most_bytes) const;
  [[nodiscard]] std::vector<StandingVote> holds(Time now) const;
  [[nodiscard]] std::vector<LockView> locks() const;
  [[nodiscard]] Token highest() const { return highest_; }
  [[nodiscard]] Span longest_lease() const { return longest_lease_; }
  [[nodiscard]] Span longest_window() const { return longest_window_; }
  [[nodiscard]] std::uint64_t clock() const { return clock_; }
  [[nodiscard]] Time next_tick() const { return next_tick_; }

 private:
  // How far a minimum hold is on its way to the disk.
  enum class Keeping : std::uint8_t { none, unwritten, writing, written };

  struct Claim {
    // `nobody` if the way back to the requester is not known.
    Peer from = nobody;
    Mode mode = Mode::exclusive;
    std::uint32_t epoch = 0;
    // No rival that had this vote before can have used a higher token.
    Token above = 0;
    Token token = 0;
    Span lease = 0;
    Span window = 0;
    Time sent = 0;
    Time heard = 0;
    Time expires = 0;
    // Until this time it may still enter on a vote already sent.
    Time may_enter_until = 0;
    // The permit's, when it got the vote.
    Time receipts_since = 0;
    // It is an attempt that waits to hear of a holder.
    bool attempt = false;
    // It has been asked to yield.
    bool inquired = false;
    // It has the vote, but has yet to be told all of it.
    bool owed = false;
    // Its last request showed a receipt that had run out.
    bool lapsed = false;
    Keeping keeping = Keeping::none;
    std::string who;
    TACET_FIELDS(from, mode, epoch, above, token, lease, window, sent, heard, lapsed, keeping, expires,
                 may_enter_until, receipts_since, attempt, inquired, owed, who);

    [[nodiscard]] bool holding() const { return epoch == held_epoch; }
  };
  using Claims = std::map<Place, Claim>;

  struct Lock {
    Claims granted;
    Claims waiting;
    // How many of `granted` are exclusive, so that many shared holders need no search.
    std::uint32_t exclusives = 0;
    // Some claim may be owed its vote.
    bool owes = false;
    // The highest token that a request now gone may have used.
    Token floor = 0;
    TACET_FIELDS(granted, waiting, exclusives, owes, floor);
  };
  using Locks = std::map<std::string, Lock>;
  using Entry = Locks::value_type;

  static Standing standing_of(const Lock& lock, Claim& holder);
  static StandingVote listed(const std::string& name, const Claims::value_type& claim, Time now);

  Claims::iterator grant(Lock& lock, Claims::iterator waiter) const;
  void inquire(const Context& context, const Entry& entry, Claims::value_type& claim, bool yield) const;
  bool clear_of_rivals(const Context& context, Entry& entry, Claims::value_type& claim) const;
  Claims::node_type take_vote_back(Lock& lock, Claims::iterator claim);
  void hear_holder(const Context& context, const Request& request, Claim& claim, bool had_vote);
  // Whether the disk covers a vote for it.
  [[nodiscard]] bool is_permitted(const Claim& claim) const;
  void set_kept(Claim& claim, bool kept);
  Locks::iterator open(const std::string& name);
  void on_probe(const Context& context, Peer from, const Request& request);
  void answer_waiter(const Context& context, Entry& entry, const Place& place, const Claim& claim) const;
  void tell_attempts(const Context& context, Lock& lock, const Claim& holder) const;
  void confirm(const Context& context, Entry& entry, Claims::value_type& claim);
  void settle(const Context& context, Entry& entry);
  Locks::iterator settle_or_forget(const Context& context, Locks::iterator lock);
  void keep_until(Claim& claim, Time expires);

  Locks locks_;
  Permit permit_;
  // The non-voting agents in reach.
  std::set<Peer> guests_;
  // Stands in for the floors of all idle names, which therefore take no memory.
  Token idle_floor_ = 0;
  Token highest_ = 0;
  Span longest_lease_ = 0;
  Span longest_window_ = 0;
  bool holds_changed_ = false;
  std::uint64_t clock_ = 0;
  Time next_tick_ = never;

 public:
  TACET_FIELDS(locks_, permit_, guests_, idle_floor_, highest_, longest_lease_, longest_window_,
               holds_changed_, clock_, next_tick_);
};

}  // namespace tacet::lease
