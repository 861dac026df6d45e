#pragma once

// What one node of any protocol is to the simulator, the checker and the runtime.
//
// A machine is a copyable class with no I/O. TACET_FIELDS lists each member that changes. It has
//
//     using Message = std::variant<...>;   of structs, each with a lower-case `static constexpr
//                                          std::string_view kind`
//     using Out = tacet::Out<Message>;     or the Out of a problem's contract, such as exclusion::Out
//     static std::span<const Algorithm<M>> variants();
//     void on(const Site&, NodeId from, Kind message, Out&);      for each kind of message
//
// and whichever of these it has a use for:
//
//     using Input = std::variant<...>;                            what the world may ask, of structs too
//     void on(const Site&, Kind input, Out&);                     for each kind of input
//     void on_start(const Site&, Out&);                           its first step
//     void on_timer(const Site&, [TimerId,] Out&);
//     void on_restart(const Site&, const std::optional<Stored>&, Out&);    a new machine, after a crash
//     void on_stored(const Site&, Out&);                          see Out::store
//     void link_up(const Site&, NodeId peer, Out&);               `site` lists the new neighbours
//     void link_down(const Site&, NodeId peer, Out&);             what was in flight on the link is gone
//     void control_lost(const Site&, NodeId to, Out&);            a message that it sent is lost
//
// A node's messages to itself take effect at once, in order, as part of the step that sends them.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tacet/base/error.hpp"
#include "tacet/machine/detail/types.hpp"

namespace tacet {

// Where a node stands. The driver owns it, and passes it to every handler.
struct Site {
  NodeId self = 0;
  // The number of nodes. An algorithm with Needs::links gets 0, unless it has Needs::size too.
  NodeId size = 0;
  // Sorted. Given only with Needs::links.
  std::span<const NodeId> neighbours;
  // Sorted, and holds `self`. Given only with Needs::quorums.
  std::span<const NodeId> quorum;
  // The longest that a message takes. Given only with Needs::bounded_delay.
  Ticks delay_bound = 0;
  // This node's own clock, in the ticks of its timers. Given only with Needs::clock.
  Ticks now = 0;
};

// What an algorithm assumes. A driver supplies it or refuses.
struct Needs {
  // Messages follow the links of a connected graph. Without this, any node may send to any other.
  bool links = false;
  bool size = false;
  // Messages from one node to another arrive in the order sent.
  bool fifo = false;
  bool quorums = false;
  // Safe only if every message arrives within Site::delay_bound. A timer is set to twice that, plus one
  // tick: it fires only after the messages sent with it, and the answers that they got at once, have arrived.
  bool bounded_delay = false;
  bool clock = false;
  // Node 0 alone begins a wave.
  bool single_initiator = false;
  // Node 0 alone has work at first.
  bool single_source = false;
  // A basic message is received in the step that sends it.
  bool synchronous = false;

  // Site::size, in a network of `nodes`.
  constexpr NodeId size_told(NodeId nodes) const { return links && !size ? 0 : nodes; }
};

// The faults and changes that an algorithm survives, for a problem that asks.
struct Tolerates {
  bool new_links = false;
  bool failed_links = false;
  bool lost_control = false;
  bool lost_basic = false;
  // Links may fail, and nodes die, so that the rest is no longer connected.
  bool partition = false;
};

struct Info {
  std::string_view name;
  // One line, for --help.
  std::string_view summary;
  Needs needs{};
  Tolerates tolerates{};
};

// One selectable form of the machine M.
template <class M>
struct Algorithm {
  Info info;
  M (*make)(const Site&);
};

// A node's timers are numbered from 0.
using TimerId = std::uint8_t;
inline constexpr TimerId max_timers = 16;

struct TimerChange {
  TimerId id = 0;
  // Empty if the timer is cancelled.
  std::optional<Ticks> after;
};

struct NothingStored {};

// What one step asks its driver to do. The driver reads it, acts, and calls clear().
template <class Message, class StoredState = NothingStored>
struct Out {
  using Stored = StoredState;

  struct Outgoing {
    template <class Kind>
    Outgoing(NodeId peer, Kind&& kind) : to(peer), message(std::forward<Kind>(kind)) {}

    NodeId to;
    Message message;
  };

  std::vector<Outgoing> sends;
  std::vector<std::string_view> notes;
  // In order, so the last change to a timer counts.
  std::vector<TimerChange> timers;
  std::optional<Stored> stored;

  // The message is built where it will stay. Copying a variant that has just been written stalls the
  // processor.
  template <class Kind = Message>
  void send(NodeId to, Kind&& message) {
    sends.emplace_back(to, std::forward<Kind>(message));
  }
  void send_to_others(const Site& site, const Message& message) {
    ensure(site.size > 0, "an algorithm that sends to all is told how many there are");
    for (NodeId peer = 0; peer < site.size; ++peer) {
      if (peer != site.self) send(peer, message);
    }
  }
  // To each neighbour but `except`, in order. Stepping over that one by arithmetic spares a branch that
  // cannot be predicted.
  template <class Kind = Message>
  [[gnu::flatten]] void send_to_neighbours(const Site& site, const Kind& message, NodeId except = no_node) {
    const std::span<const NodeId> peers = site.neighbours;
    std::size_t count = peers.size();
    for (const NodeId peer : peers) count -= peer == except ? 1 : 0;
    const NodeId gap = count == peers.size() ? no_node : except;
    for (std::size_t i = 0; i < count; ++i) send(peers[i + (peers[i] >= gap ? 1 : 0)], message);
  }

  // Says that something of interest happened, such as "collision". It must be a string literal.
  void note(std::string_view what) { notes.push_back(what); }
  template <std::same_as<std::string> Temporary>
  void note(Temporary&& what) = delete;

  // Setting a timer again replaces it.
  void set_timer(Ticks after, TimerId id = 0) { change_timer({id, after}); }
  void cancel_timer(TimerId id = 0) { change_timer({id, std::nullopt}); }
  void change_timer(TimerChange change) {
    ensure(change.id < max_timers, "a node's timers are numbered from 0 to 15");
    timers.push_back(change);
  }
  // Takes over what a machine inside this one did to its timers.
  void relay_timers(const auto& inner) {
    timers.insert(timers.end(), inner.timers.begin(), inner.timers.end());
  }

  // Replaces what on_restart() will be given. It is on the disk before this step's messages leave. For a
  // machine with on_stored(), it is there only once that is called, and a crash before may lose it.
  void store(Stored state) { stored = std::move(state); }

  void clear() {
    sends.clear();
    notes.clear();
    timers.clear();
    stored.reset();
  }
};

}  // namespace tacet
