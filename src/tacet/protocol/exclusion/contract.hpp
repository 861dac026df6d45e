#pragma once

// What a mutual exclusion algorithm is to the simulator, the checker and the runtime.

#include <concepts>
#include <span>
#include <string_view>

#include "tacet/protocol/algorithm.hpp"
#include "tacet/protocol/effects.hpp"

namespace tacet::exclusion {

// Where a node stands. The driver owns it, and passes it to every handler.
struct Site {
  NodeId self = 0;
  NodeId size = 1;
  // Sorted, and holds `self`. Given only to an algorithm with Needs::quorums.
  std::span<const NodeId> quorum;
  // The longest that a message takes. Given only to an algorithm with Needs::bounded_delay.
  Ticks delay_bound = 0;
};

// What an algorithm assumes. A driver supplies it or refuses.
struct Needs {
  // Messages from one node to another arrive in the order sent.
  bool fifo = false;
  bool quorums = false;
  // Safe only if every message arrives within Site::delay_bound. Its timer is set to twice that, plus one
  // tick: it fires only after the messages sent with it, and the answers that they got at once, have arrived.
  bool bounded_delay = false;
};

// No node may fail, and no message be lost. The lock that survives both is in protocol/lease.
struct Tolerates {};

using Info = BasicInfo<Needs, Tolerates>;
template <class M>
using Algorithm = BasicAlgorithm<M, Info, Site>;

template <class Message>
struct Out : Effects<Message> {
  bool granted = false;

  // This node holds the lock until its driver calls release().
  void grant() { granted = true; }

  void send_to_others(const Site& site, const Message& message) {
    for (NodeId peer = 0; peer < site.size; ++peer) {
      if (peer != site.self) this->send(peer, message);
    }
  }

  void clear() {
    Effects<Message>::clear();
    granted = false;
  }
};

// A node has one request at a time: acquire(), a grant in that step or a later one, release(). It may send
// to itself, and the driver delivers that in order too. Nothing runs before the first acquire(), and messages
// must stop once no node waits: a token rests until it is asked for.
//
// Beside these, a machine has on(site, from, message, out) for each kind of message, on_timer(site, out) if
// it sets a timer, and `static std::span<const Algorithm<M>> variants()`. Traces also show its vote() and
// queue(), if it has them.
template <class M>
concept Machine =
    std::copyable<M> && HasFields<M> && requires(M& machine, const Site& site, typename M::Out& out) {
      typename M::Message;
      machine.acquire(site, out);
      machine.release(site, out);
    };

}  // namespace tacet::exclusion
