#pragma once

// What a termination detector is to the simulator, the checker and the runtime.

#include <concepts>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "tacet/protocol/algorithm.hpp"
#include "tacet/protocol/effects.hpp"

namespace tacet::termination {

// Where a node stands. The driver owns it, and passes it to every handler.
struct Site {
  NodeId self = 0;
  // Sorted. Given only to an algorithm with Needs::links.
  std::span<const NodeId> neighbours;
  // The number of nodes. Given only to an algorithm with Needs::size; otherwise 0.
  NodeId size = 0;
};

// What an algorithm assumes. A driver supplies it or refuses.
struct Needs {
  // Control messages follow the links of a connected graph, and so must basic messages. Without this, any
  // node may send to any other.
  bool links = false;
  bool size = false;
  // Messages from one node to another, basic and control alike, arrive in the order sent.
  bool fifo = false;
  // Node 0 alone initiates.
  bool single_initiator = false;
  // Node 0 alone is active at first.
  bool single_source = false;
  // A basic message is received in the step that sends it.
  bool synchronous = false;
};

// The faults and changes that an algorithm survives. extensions.hpp says how a driver reports each.
struct Tolerates {
  bool new_links = false;
  bool failed_links = false;
  bool lost_control = false;
  bool lost_basic = false;
  // Links may fail, and nodes die, so that the rest is no longer connected.
  bool partition = false;
};

using Info = BasicInfo<Needs, Tolerates>;
template <class M>
using Algorithm = BasicAlgorithm<M, Info, Site>;

template <class Message>
struct Out : Effects<Message> {
  bool wave_begun = false;
  bool wave_won = false;
  bool terminated = false;

  void begin_wave() { wave_begun = true; }
  // The test that this node began last has come back unbeaten from every node. If all the work was done
  // when it began, the node announces in this same step.
  void win_wave() { wave_won = true; }
  // This node now knows that all the work is done. Every node says so, once.
  void announce() { terminated = true; }

  void clear() {
    Effects<Message>::clear();
    wave_begun = wave_won = terminated = false;
  }
};

// The field that most algorithms add to basic messages.
struct NoTag {};

// A message with `static constexpr bool announcement = true` only spreads the verdict, and is counted apart.
template <class Message>
concept Announcement = Message::announcement;

// Such a message, for an algorithm whose verdict carries nothing.
struct Done {
  static constexpr std::string_view kind = "done";
  static constexpr bool announcement = true;
};

// Every node begins active, and the driver calls idle() each time that it turns passive: at once, if it has
// no work. Control messages, timers and start() reach a node only while it is passive. An initiator is
// started whenever it is passive and may_start() holds, so the restart rule is the machine's own.
//
// Beside these, a machine has on(site, from, message, out) for each kind of message, on_timer(site, out) if
// it sets a timer, and `static std::span<const Algorithm<M>> variants()`.
template <class M>
concept Machine =
    std::copyable<M> && HasFields<M> &&
    requires(M& machine, const Site& site, NodeId peer, typename M::Tag tag, typename M::Out& out) {
      typename M::Message;
      { std::as_const(machine).may_start(site) } -> std::same_as<bool>;
      machine.start(site, out);
      { machine.sent(site, peer, out) } -> std::same_as<typename M::Tag>;
      machine.received(site, peer, tag, out);
      machine.idle(site, out);
    };

// A machine that can be told of many basic messages at once: tally(site, peer, sent, received, out) has the
// effect of that many calls of sent() and received().
template <class M>
concept Tallies = requires(M& machine, const Site& site, NodeId peer, std::uint64_t count,
                           typename M::Out& out) { machine.tally(site, peer, count, count, out); };

// A base that gives the machine M, which has tally() and no tag, its sent() and received().
template <class M>
class CountsByTally {
 public:
  using Tag = NoTag;

  Tag sent(const Site& site, NodeId to, auto& out) {
    static_cast<M&>(*this).tally(site, to, 1, 0, out);
    return {};
  }
  void received(const Site& site, NodeId from, Tag /*tag*/, auto& out) {
    static_cast<M&>(*this).tally(site, from, 0, 1, out);
  }

 private:
  friend M;
  CountsByTally() = default;
};

}  // namespace tacet::termination
