// `leased-majority`: Maekawa's voting over any majority, with leases and fencing tokens.
#pragma once

#include <optional>
#include <vector>

#include "tacet/base/fields.hpp"
#include "tacet/protocol/lease/member.hpp"
#include "tacet/protocol/lease/messages.hpp"
#include "tacet/protocol/lease/requester.hpp"
#include "tacet/protocol/lease/types.hpp"

namespace tacet::lease {

// One run of one agent: a requester for its clients and, on a member, a voter.
//
// Every call takes the time, which must not go back, and appends to `out`. After each call, see
// that `tick` is called at `next_tick()`. Safety needs nothing of the links: messages may be lost,
// repeated or reordered. Speed needs them to arrive in order.
class LeasedMajority {
 public:
  // `stored` is the last state written, or `Stored{}` if there is none. Every link starts down.
  // On a member, the first `tick` is due at once.
  LeasedMajority(const Config& config, const Stored& stored, Time now);

  // Leads to one of `granted`, `busy` and `no_majority`, possibly within this call. Throws
  // UsageError if the lease is not positive or exceeds the longest.
  RequestId acquire(Time now, Ask ask, Effects& out);
  // Leaves the lock, or the queue. An id that is already gone is ignored.
  void release(Time now, RequestId id, Effects& out);
  // Takes over a lock that was granted through an earlier run of this host's agent, under the id
  // `ticket.place.id`. Leads to `extended` or `lost`. Throws UsageError for a ticket that was never
  // granted.
  void adopt(Time now, const Ticket& ticket, Effects& out);

  // Throws PeerError, and changes nothing, if no correct agent could have sent the message.
  void receive(Time now, Peer from, const Message& message, Effects& out);
  void link_up(Time now, Peer peer, Effects& out);
  void link_down(Time now, Peer peer, Effects& out);
  // The write that `Effects::store` asked for is on the disk.
  void stored(Time now, Effects& out);
  void tick(Time now, Effects& out);
  // `never` if there is nothing to wait for.
  [[nodiscard]] Time next_tick() const;

  // Ends this run in good order: withdraws waiters, leaves holders their locks, and votes no more.
  // Writing the result, after any write still under way, lets the next run vote at once.
  [[nodiscard]] std::optional<Stored> stop(Time now, Effects& out);

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] Phase phase() const;
  // Null if the request is gone. Valid until the next call that changes the machine.
  [[nodiscard]] const Ticket* ticket(RequestId id) const { return requester_.ticket(id); }
  [[nodiscard]] std::vector<Ticket> tickets() const { return requester_.tickets(); }
  [[nodiscard]] WaitView waiting(RequestId id) const;
  // The busy names in order, as this member sees them.
  [[nodiscard]] std::vector<LockView> locks() const { return member_.voter().locks(); }

 private:
  template <class Action>
  void run(Time now, Effects& out, Action action);
  void dispatch(const Turn& turn, Peer from, const Message& message);

  Config config_;
  MemberSet links_ = 0;
  Requester requester_;
  Member member_;

 public:
  TACET_FIELDS(links_, requester_, member_);
};

}  // namespace tacet::lease
