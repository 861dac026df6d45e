// `leased-majority`: Maekawa's voting over any majority, with leases and fencing tokens.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "tacet/machine/machine.hpp"
#include "tacet/protocol/lease/member.hpp"
#include "tacet/protocol/lease/messages.hpp"
#include "tacet/protocol/lease/requester.hpp"

namespace tacet::lease {

// Leaves the lock, or the queue. A request that is already gone is ignored.
struct Leave {
  static constexpr std::string_view kind = "leave";
  RequestId id;
  // Nothing was done under the lock, so a minimum hold ends too.
  bool unused = false;
};

// Changes Ask::who.
struct Relabel {
  RequestId id;
  std::string_view who;
};

// Takes over a lock that was granted through an earlier run of this host's agent, under the id
// `ticket.place.id`. Leads to `extended` or `lost`.
struct Adopt {
  static constexpr std::string_view kind = "adopt";
  Ticket ticket;
};

// Ends this run in good order: withdraws waiters, leaves holders their locks, and votes no more. What it
// stores, if written after any write still under way, lists its votes for the next run.
struct Stop {
  static constexpr std::string_view kind = "stop";
};

// The membership has changed. Every link to a member must be down.
struct Reseat {
  Peer self = 0;
  std::uint32_t members = 1;
  std::uint64_t version = 0;
  bool founder = false;
};

// Another process may have voted in this member's seat, until now.
struct ForgetVotes {};

// The votes of the memberships before this one, of which `witnesses` lists meet every majority.
struct TakeOver {
  std::vector<Handover> lists;
  std::size_t witnesses = 1;
};

// Sets Config::forms_at_once.
struct FormAtOnce {
  bool allowed = true;
};

// One run of one agent, among members that Node has admitted: a requester for its clients and, on a member, a
// voter.
//
// Site::now must not go back. Every link starts down. Safety needs nothing of the links: messages may be
// lost, repeated or reordered. Speed needs them to arrive in order. Its one timer may fire early.
class LeasedMajority {
 public:
  using Out = lease::Out;
  static constexpr Needs needs{.clock = true};

  explicit LeasedMajority(const Config& config);

  void on_restart(const Site& site, const VoterState& stored, Out& out);

  // Leads to one of `granted`, `busy` and `no_majority`, possibly within this step. Throws UsageError if the
  // lease is not positive or exceeds the longest.
  void on(const Site& site, Ask ask, Out& out);
  void on(const Site& site, const Leave& leave, Out& out);
  void on(const Site& site, const Relabel& relabel, Out& out);
  // Throws UsageError for a ticket that was never granted.
  void on(const Site& site, const Adopt& adopt, Out& out);
  void on(const Site& site, Stop stop, Out& out);
  void on(const Site& site, Reseat reseat, Out& out);
  void on(const Site& site, ForgetVotes forget, Out& out);
  void on(const Site& site, const TakeOver& take, Out& out);
  void on(const Site& site, FormAtOnce form, Out& out);

  // Throws BadMessage, and changes nothing, if no correct agent could have sent the message.
  template <class Kind>
  void on(const Site& site, NodeId from, const Kind& message, Out& out);
  void link_up(const Site& site, NodeId peer, Out& out);
  void link_down(const Site& site, NodeId peer, Out& out);
  void on_stored(const Site& site, Out& out);
  void on_timer(const Site& site, Out& out);

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] Phase phase() const { return member_.phase(config_); }
  [[nodiscard]] const Member& member() const { return member_; }
  // The request that the last Ask made.
  [[nodiscard]] RequestId last_request() const { return {config_.run, requester_.serial()}; }
  // Null if the request is gone. Valid until the next step.
  [[nodiscard]] const Ticket* ticket(RequestId id) const { return requester_.ticket(id); }
  [[nodiscard]] std::vector<Ticket> tickets() const { return requester_.tickets(); }
  [[nodiscard]] WaitView waiting(RequestId id) const { return requester_.waiting(config_, links_, id); }
  // The busy names in order, as this member sees them.
  [[nodiscard]] std::vector<LockView> locks() const { return member_.voter().locks(); }
  // `never` if there is nothing to wait for.
  [[nodiscard]] Time next_tick() const { return std::min(requester_.next_tick(), member_.next_tick()); }

 private:
  void step(const Site& site, Out& out, Time timer, const auto& action);
  void finish_step(const Context& context, std::size_t first_sent, Time timer);
  template <class Kind>
  void dispatch(const Context& context, Peer from, const Kind& message);

  Config config_;
  MemberSet links_ = 0;
  Requester requester_;
  Member member_;

 public:
  TACET_FIELDS(config_, links_, requester_, member_);
};

// Whether a correct agent could have listed these.
bool are_sound(const std::vector<StandingVote>& votes);

}  // namespace tacet::lease
