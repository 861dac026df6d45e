#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tacet/lock/local/connection.hpp"
#include "tacet/protocol/lease/client.hpp"

namespace tacet::lock {

using lease::Claim;

// Runs lease::Client on a real socket and a real clock. It never blocks and starts no thread: wait on
// interest() until next_due(), then call advance(). The command and the library are both built on it.
class Claims {
 public:
  // `connect` throws NoAgent, and so does this, unless the agent is only away. Each connection begins with
  // `self`.
  Claims(std::function<Channel()> connect, Introduce self);

  // Throws UsageError for a request that no agent would take, and NoAgent.
  ClaimId acquire(Acquire request);

  // Gives the machine any other of its inputs.
  template <class Input>
  void give(Input&& input) {
    client_.on(lease::site_at(now()), std::forward<Input>(input), out_);
    flush();
  }
  void release(ClaimId id) { give(Release{.id = id}); }

  // Says that the process that connected is about to exit.
  void linger();

  // Takes in replies, reconnects, and applies deadlines.
  void advance();

  // The claims that were granted or ended since the last call.
  std::vector<ClaimId> take_changed() { return std::exchange(out_.changed, {}); }

  const Claim& at(ClaimId id) const { return client_.claims().at(id); }
  bool has_unsent() const { return listening() && connection_->has_unsent(); }
  // Whether advance() has nothing left to do.
  bool idle() const { return client_.claims().empty() && !has_unsent(); }

  // Its descriptor is negative while there is no connection.
  pollfd interest() const;
  Time next_due() const { return client_.next_due(); }

 private:
  bool listening() const { return connection_ && client_.garbled().empty(); }
  void connect();
  void receive();
  void flush();

  std::function<Channel()> connect_;
  Introduce self_;
  std::optional<Connection> connection_;
  lease::Client client_;
  lease::Client::Out out_;
};

}  // namespace tacet::lock
