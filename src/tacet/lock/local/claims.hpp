#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "tacet/lock/local/connection.hpp"

namespace tacet::lock {

// One request for a lock, as its client sees it.
struct Claim {
  enum class Stage : std::uint8_t { waiting, held, ended, releasing };

  Stage stage = Stage::waiting;
  Acquire request;
  Time asked_at = 0;
  Time wait_until = never;
  lease::Ticket ticket;            // Its token is 0 until the lock is granted.
  std::optional<Waiting> waiting;  // The latest answer to explain().
  Ending ending = Ending::lost;
  std::string reason;

  // A holder that has no renewal by now counts its lock as lost, and has a quarter of the lease left to stop
  // in.
  Time give_up_at() const { return ticket.valid_until - (ticket.lease / 4); }
};

// A client's requests, kept alive across restarts of its agent. It never blocks and starts no thread: wait on
// interest() until next_due(), then call advance(). The command and the library are both built on it.
class Claims {
 public:
  // `connect` throws NoAgent, and so does this, unless the agent is only away. `label` names the client in
  // `tacet status`.
  Claims(std::function<Channel()> connect, std::string label);

  // Throws UsageError for a request that no agent would take, and NoAgent.
  ClaimId acquire(Acquire request);

  // With `confirm` the claim stays, as `releasing`, until the agent has told the members. It also does while
  // there is no agent to tell.
  void release(ClaimId id, bool confirm = false);

  // Asks why `id` still waits.
  void explain(ClaimId id);

  // Takes in replies, reconnects, and applies deadlines.
  void advance();

  // The claims that were granted or ended since the last call.
  std::vector<ClaimId> take_changed() { return std::exchange(changed_, {}); }

  const Claim& at(ClaimId id) const { return claims_.at(id); }
  bool has_unsent() const { return connection_ && garbled_.empty() && connection_->has_unsent(); }
  // Whether advance() has nothing left to do.
  bool idle() const { return claims_.empty() && !has_unsent(); }

  // Its descriptor is negative while there is no connection.
  pollfd interest() const;
  Time next_due() const;

  // Rises with each new connection.
  std::uint64_t connections() const { return connections_; }

 private:
  void connect();
  void reconnect(Time time);
  void ask(Claim& claim, Time time);
  void receive();
  void on(Claim& claim, Granted& granted);
  void on(Claim& claim, Extended& extended);
  void on(Claim& claim, Ended& ended);
  void on(Claim& claim, Released& released);
  void on(Claim& claim, Waiting& waiting);
  void renew_stale_grants(Time time);
  void apply_deadlines(Time time);
  Time deadline(const Claim& claim) const;
  void end(Claim& claim, Ending ending, std::string reason);
  void queue(const ToAgent& message);
  void flush();

  std::function<Channel()> connect_;
  std::string label_;
  std::optional<Connection> connection_;
  std::uint64_t connections_ = 0;
  std::string garbled_;  // Why the agent cannot be understood, if so.
  Time disconnected_at_ = 0;
  Time reconnect_at_ = 0;

  std::unordered_map<ClaimId, Claim> claims_;
  ClaimId last_id_ = 0;
  Time next_deadline_ = never;  // No claim's deadline is earlier.
  std::vector<ClaimId> just_granted_;
  std::vector<ClaimId> changed_;
};

}  // namespace tacet::lock
