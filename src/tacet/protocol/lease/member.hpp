#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "tacet/base/fields.hpp"
#include "tacet/protocol/lease/context.hpp"
#include "tacet/protocol/lease/voter.hpp"

namespace tacet::lease {

// Decides when this agent's voter may vote, and keeps on disk what its next run will need.
//
// - After a restart, old votes are known once enough members have listed theirs to meet every
//   majority. If too few can, they expire with the stored lease.
// - After a change of membership, it needs the votes of the one before, from as many of that one's members.
// - With no history at all, it must see every member empty twice over, which proves that at one
//   instant they all were, and wait out the longest lease.
class Member {
 public:
  // All that a Node acts on.
  struct Progress {
    Phase phase = Phase::stopped;
    bool knows_its_votes = false;
    bool caught_up = false;
    bool admitted = false;
    TACET_FIELDS(phase, knows_its_votes, caught_up, admitted);
    bool operator==(const Progress&) const = default;
  };

  Member() = default;
  Member(const Config& config, const VoterState& stored, Time now);

  void on(const Context& context, Peer from, const RecoveryQuery& query) const;
  void on(const Context& context, Peer from, const Report& report);
  void link_up(const Context& context, Peer peer);
  void stored(const Context& context);
  void tick(const Context& context);
  // Brings the phase, the disk and the voter up to date. Ends every call of the machine.
  void advance(const Context& context);
  [[nodiscard]] std::optional<VoterState> stop(const Context& context);

  // The seats are numbered anew. `founder` says that the cluster was formed with this member.
  void reseat(const Context& context, bool founder);
  // Another process may have voted in its seat, until now.
  void forget_votes(const Config& config, Time now);
  // Nothing if it cannot vouch for any list.
  [[nodiscard]] std::optional<Handover> handover(const Config& config, Time now) const;
  void take_over(const Context& context, const std::vector<Handover>& lists, std::size_t witnesses);
  // Whether handover() could be made, and could be `merged`, were it short enough.
  [[nodiscard]] bool can_hand_over(const Config& config) const;
  [[nodiscard]] bool caught_up(const Config& config) const { return version_ == config.version; }

  [[nodiscard]] Voter& voter() { return voter_; }
  [[nodiscard]] const Voter& voter() const { return voter_; }
  [[nodiscard]] Phase phase(const Config& config) const;
  [[nodiscard]] Progress progress(const Config& config) const {
    return {phase(config), knows_its_votes(), caught_up(config), admitted_.has_value()};
  }
  // Empty unless this run has formed the cluster, and has yet to write that.
  [[nodiscard]] std::vector<std::uint64_t> founders() const {
    return admitted_.value_or(std::vector<std::uint64_t>());
  }
  [[nodiscard]] Time next_tick() const;

 private:
  [[nodiscard]] bool seated(const Config& config) const;
  // A list on its disk will not do, since that may have been restored.
  [[nodiscard]] bool knows_its_votes() const { return phase_ == Phase::voting; }
  [[nodiscard]] std::vector<StandingVote> with_undated(std::vector<StandingVote> holds, Time now) const;
  [[nodiscard]] bool querying() const;
  [[nodiscard]] bool may_form(const Config& config) const;
  void begin_query(const Context& context);
  void send_query(const Context& context, MemberSet to) const;
  void learn_while_joining(const Context& context, Peer from, const Report& report);
  void form_if_all_empty(const Context& context);
  void join(std::vector<std::uint64_t> founders);
  void start_voting();
  void write_if_needed(const Context& context);

  Voter voter_;
  // As far as its own earlier runs go.
  Phase phase_ = Phase::non_voting;
  // What is on the disk, and what will be when the write under way ends.
  VoterState durable_;
  std::optional<VoterState> writing_;
  // Set, to the founders, once it has the right to join and until that is written.
  std::optional<std::vector<std::uint64_t>> admitted_;
  bool founder_ = false;
  // As in VoterState, but perhaps not written yet.
  std::uint64_t version_ = 0;
  Time receipts_since_ = 0;
  // While it recovers: the undated holds, as of `waiting_since_`.
  std::map<Place, StandingVote> undated_;
  // When the minimum holds are written again, so that a reboot lengthens them little.
  Time rewrite_at_ = never;

  // From this time no vote of an earlier run can join a majority, and from this one none stands.
  Time waiting_since_ = 0;
  Time votes_stale_at_ = 0;
  Time votes_expired_at_ = 0;
  bool votes_stale_ = false;
  bool votes_expired_ = false;

  std::uint32_t round_ = 0;
  Time next_query_ = never;
  // The members whose reports of this round count towards voting.
  MemberSet informed_by_ = 0;
  // For each member, its identity if it is empty, else 0: in this round and in the one before.
  std::vector<std::uint64_t> empty_;
  std::vector<std::uint64_t> empty_before_;

 public:
  TACET_FIELDS(voter_, phase_, durable_, writing_, admitted_, founder_, version_, receipts_since_, undated_,
               rewrite_at_, waiting_since_, votes_stale_at_, votes_expired_at_, votes_stale_, votes_expired_,
               round_, next_query_, informed_by_, empty_, empty_before_);
};

}  // namespace tacet::lease
