// The lock's client side: what `tacet lock` and LockClient decide, apart from their I/O.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tacet/machine/machine.hpp"
#include "tacet/protocol/lease/local_messages.hpp"

namespace tacet::lease {

// One request for a lock, as its client sees it.
struct Claim {
  enum class Stage : std::uint8_t {
    waiting,
    // Until the next on_timer(), which sees whether the grant is still good.
    granted,
    held,
    ended,
    releasing,
  };

  // What must become of the command that runs under it.
  enum class Command : std::uint8_t { none, run, terminate, kill };

  Stage stage = Stage::waiting;
  local::Acquire request;
  // These two matter only until it is held.
  Time asked_at = 0;
  Time wait_until = never;
  // The latest answer to Explain.
  std::optional<local::Waiting> waiting;
  // Its token is 0 until the lock is granted.
  Ticket ticket;
  local::Ending ending = local::Ending::lost;
  std::string reason;
  Command command = Command::none;
  // Release::unused, while it is `releasing`.
  bool unused = false;
  TACET_FIELDS(stage, request, asked_at, wait_until, waiting, ticket, ending, reason, command, unused);

  // A holder that has no renewal by now counts its lock as lost, and has a sixth of the lease left to stop
  // in.
  [[nodiscard]] Time give_up_at() const { return ticket.valid_until - (ticket.lease / 6); }
};

// A client's requests, kept alive across restarts of its agent, which is its one peer.
//
// Its driver hands over every reply that has arrived, then tries to connect if dial_at() has come, and then
// calls on_timer(); and it does so again by next_due(). Replies come first because a client that was paused
// may find that its agent went on renewing.
class Client {
 public:
  using Claims = std::map<local::ClaimId, Claim>;

  struct Patience {
    // How long waiters give their agent to come back.
    Span restart = 10 * second;
    // A working agent ends a limited wait well within this much after the limit.
    Span answer = 5 * second;
    // Between tries to connect: eager at first, since a lease is running out, and then no more often than is
    // cheap for a thousand waiters.
    Span shortest_redial = 5 * millisecond;
    Span longest_redial = 100 * millisecond;
    TACET_FIELDS(restart, answer, shortest_redial, longest_redial);
  };

  // Asks to run a command under a claim. It may start only if Claim::command then says so.
  struct Start {
    local::ClaimId id = 0;
  };
  // The command is to be killed now. The lock is kept until Release.
  struct Abort {
    local::ClaimId id = 0;
  };
  // The agent cannot be understood. Closing would release locks that are still in use, so they lapse instead.
  struct Garbled {
    std::string why;
  };

  struct Out : tacet::Out<local::Call> {
    // The claims that were granted or ended.
    std::vector<local::ClaimId> changed;
  };

  Client() = default;
  explicit Client(const Patience& patience) : patience_(patience) {}

  // The claim is numbered last_claim(). Throws UsageError for a name that no agent would take.
  void on(const Site& site, local::Acquire request, Out& out);
  // With `confirm` the claim stays, as `releasing`, until the agent has told the members. It also does while
  // there is no agent to tell.
  void on(const Site& site, local::Release release, Out& out);
  void on(const Site& site, local::Explain explain, Out& out);
  void on(const Site& site, Start start, Out& out);
  void on(const Site& site, Abort abort, Out& out);
  void on(const Site& site, Garbled garbled, Out& out);

  template <class Kind>
  void on(const Site& site, NodeId /*agent*/, Kind reply, Out& out) {
    const auto found = claims_.find(reply.id);
    if (found != claims_.end()) hear(time_at(site), found->second, reply, out);
  }
  void link_up(const Site& site, NodeId agent, Out& out);
  // The connection has closed, or a try to make one has failed.
  void link_down(const Site& site, NodeId agent, Out& out);
  void on_timer(const Site& site, Out& out);

  [[nodiscard]] const Claims& claims() const { return claims_; }
  [[nodiscard]] local::ClaimId last_claim() const { return last_claim_; }
  [[nodiscard]] bool connected() const { return !outage_; }
  // Empty unless Garbled was given.
  [[nodiscard]] const std::string& garbled() const { return garbled_; }
  [[nodiscard]] Time dial_at() const { return outage_ ? outage_->dial_at : never; }
  [[nodiscard]] Time next_due() const { return granted_.empty() ? std::min(next_deadline_, dial_at()) : 0; }

 private:
  struct Outage {
    Time since = 0;
    Time dial_at = 0;
    TACET_FIELDS(since, dial_at);
  };

  void hear(Time now, Claim& claim, local::Granted& granted, Out& out);
  void hear(Time now, Claim& claim, local::Extended& extended, Out& out);
  void hear(Time now, Claim& claim, local::Ended& ended, Out& out);
  void hear(Time now, Claim& claim, local::Released& released, Out& out);
  static void hear(Time now, Claim& claim, local::Waiting& waiting, Out& out);
  void ask(Time now, Claim& claim, Out& out);
  void ask_again(Time now, Claim& claim, Out& out);
  void accept_grants(Time now, Out& out);
  void apply_deadlines(Time now, Out& out);
  void end(Claim& claim, local::Ending ending, std::string reason, Out& out);
  [[nodiscard]] Time deadline(const Claim& claim) const;
  void watch(const Claim& claim);
  void forget(Claims::iterator claim);
  template <class Kind>
  void send(Kind&& call, Out& out) const;

  Patience patience_;
  // Set while there is no connection.
  std::optional<Outage> outage_ = Outage{0, 0};
  std::string garbled_;
  Claims claims_;
  local::ClaimId last_claim_ = 0;
  // No claim's deadline is earlier.
  Time next_deadline_ = never;
  std::vector<local::ClaimId> granted_;

 public:
  TACET_FIELDS(patience_, outage_, garbled_, claims_, last_claim_, next_deadline_, granted_);
};

}  // namespace tacet::lease
