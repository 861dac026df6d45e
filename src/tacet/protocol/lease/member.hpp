#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tacet/base/fields.hpp"
#include "tacet/protocol/lease/context.hpp"
#include "tacet/protocol/lease/voter.hpp"

namespace tacet::lease {

// Decides when this agent's voter may vote, and keeps on disk what its next run will need.
//
// - After a crash, old votes are known once enough members have listed theirs to meet every
//   majority. If too few can, they expire with the stored lease.
// - After a wipe it waits out the longest lease, then learns the highest token from as many.
// - With no history at all, it must see every member empty twice over, which proves that at one
//   instant they all were.
class Member {
 public:
  Member() = default;
  Member(const Config& config, const Stored& stored, Time now);

  void on(const Context& context, Peer from, const RecoveryQuery& query) const;
  void on(const Context& context, Peer from, const Report& report);
  void link_up(const Context& context, Peer peer);
  void stored();
  void tick(const Context& context);
  // Brings the phase, the disk and the voter up to date. Ends every call of the machine.
  void advance(const Context& context);
  [[nodiscard]] std::optional<Stored> stop(const Context& context);

  [[nodiscard]] Voter& voter() { return voter_; }
  [[nodiscard]] const Voter& voter() const { return voter_; }
  [[nodiscard]] Phase phase() const { return phase_; }
  [[nodiscard]] Time next_tick() const;

 private:
  [[nodiscard]] bool querying() const;
  void begin_query(const Context& context);
  void send_query(const Context& context, MemberSet to) const;
  void learn_while_joining(const Context& context, Peer from, const Report& report);
  void form_if_all_empty(const Context& context);
  void join(std::vector<std::uint64_t> founders);
  void start_voting();
  void write_if_needed(const Context& context);

  Voter voter_;
  Phase phase_ = Phase::non_voting;
  // What is on the disk, and what will be when the write under way ends.
  Stored durable_;
  std::optional<Stored> writing_;
  // Set, to the founders, once it has the right to join and until that is written.
  std::optional<std::vector<std::uint64_t>> admitted_;

  // From this time no vote of an earlier run can join a majority, and from this one none stands.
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
  TACET_FIELDS(voter_, phase_, durable_, writing_, admitted_, votes_stale_at_, votes_expired_at_,
               votes_stale_, votes_expired_, round_, next_query_, informed_by_, empty_, empty_before_);
};

}  // namespace tacet::lease
