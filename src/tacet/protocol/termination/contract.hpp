#pragma once

// Termination detection: what a detector has beside the handlers of any machine (machine/machine.hpp).
//
//     using Tag = NoTag;                                   the field that it adds to basic messages
//     bool may_start(const Site&) const;
//     void start(const Site&, Out&);
//     Tag sent(const Site&, NodeId to, Out&);
//     void received(const Site&, NodeId from, Tag, Out&);
//     void idle(const Site&, Out&);
//
// Every node begins active, and the driver calls idle() each time that it turns passive: at once, if it has
// no work. Control messages, timers and start() reach a node only while it is passive. An initiator is
// started whenever it is passive and may_start() holds, so the restart rule is the machine's own. With
// Needs::links, basic messages follow the links too; with Needs::fifo, they keep order with control messages.
//
// These are optional:
//
//     WaveView wave() const;
//     void tally(const Site&, NodeId peer, std::uint64_t sent, std::uint64_t received, Out&);
//     void wait_for(std::span<const NodeId> peers);
//     void basic_lost(const Site&, NodeId to, Out&);
//
// tally() has the effect of that many calls of sent() and received(). wait_for() names, in order, the
// neighbours that may wake this node, and no other sends it a basic message; it is called before the first
// idle(), and may be called again whenever the node is active.
//
// The notices behind Info::tolerates may reach an active node. link_up() and link_down() reach both ends in
// one step; control_lost() and basic_lost() reach the sender in the step that loses the message. A node
// joins, passive and newly made, by gaining a link, and is not started before. A node leaves or dies by
// losing every link, and is told nothing itself. Unless the algorithm tolerates partition, only a passive
// node leaves, and the others stay connected and keep an initiator.

#include <concepts>

#include "tacet/machine/detail/any_machine.hpp"
#include "tacet/machine/detail/requirements.hpp"

namespace tacet::termination {

using tacet::Algorithm, tacet::Info, tacet::Needs, tacet::Site, tacet::Tolerates;

// The field that most algorithms add to basic messages.
struct NoTag {};

// A message with `static constexpr bool announcement = true` only spreads the verdict, and is counted apart.
template <class Message>
concept Announcement = Message::announcement;

template <class Message>
inline constexpr std::array<bool, 0> announcements_of{};
template <class... Kinds>
inline constexpr std::array<bool, sizeof...(Kinds)> announcements_of<std::variant<Kinds...>>{
    Announcement<Kinds>...};

// Such a message, for an algorithm whose verdict carries nothing.
struct Done {
  static constexpr std::string_view kind = "done";
  static constexpr bool announcement = true;
};

// A node's part in the last wave that it joined. Once a wave has won, its initiator is the elected leader
// and the parents form a spanning tree.
struct WaveView {
  // no_node until a wave arrives: Mattern's white.
  NodeId initiator = no_node;
  // no_node at the initiator.
  NodeId parent = no_node;
  // Mattern's red; green once this is false again. No node stays engaged in a quiet network.
  bool engaged = false;
};

// What one step found, besides a verdict.
struct Findings {
  // A wave reached only this many of the nodes. Each live node says this or announces, once, and stops.
  std::optional<NodeId> cut_off;
  // Save this node's state for the next snapshot. In received(), that is the state before the message. A
  // machine that says so has `static constexpr bool takes_snapshots = true`.
  bool record = false;
  // In received(): the message was in transit across the snapshot that this node recorded last.
  bool in_transit = false;
  // Every node has recorded, and every message in transit across the snapshot has been reported.
  bool snapshot_complete = false;
  // The nodes that can never wake again, in order. Each wave that wins lists every node that was deadlocked
  // when it began.
  std::optional<std::vector<NodeId>> deadlocked;

  // The simulator asks after every step, so this has no branch.
  bool any() const {
    return (int{cut_off.has_value()} | int{record} | int{in_transit} | int{snapshot_complete} |
            int{deadlocked.has_value()}) != 0;
  }
};

template <class M>
concept ShowsWave = requires(const M& machine) {
  { machine.wave() } -> std::same_as<WaveView>;
};
template <class M>
concept Tallies = requires(M& machine, const Site& site, NodeId peer, std::uint64_t count,
                           typename M::Out& out) { machine.tally(site, peer, count, count, out); };
template <class M>
concept WaitsFor = requires(M& machine, std::span<const NodeId> peers) { machine.wait_for(peers); };
template <class M>
concept TakesSnapshots = M::takes_snapshots;

// The inputs, each of which stands for the handler of its name.
struct Start {};
struct Idle {};
struct Sent {
  NodeId to = 0;
};
struct Received {
  NodeId from = 0;
  // As Outputs::tag gave it.
  std::span<const std::byte> tag{};
};
// For a machine with no tag, whether or not it has tally().
struct Tally {
  NodeId peer = 0;
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
};
struct BasicLost {
  NodeId to = 0;
};
struct WaitFor {
  std::span<const NodeId> peers;
};

struct Contract {
  static constexpr std::string_view name = "termination";
  using Input = std::variant<Start, Idle, Sent, Received, Tally, BasicLost, WaitFor>;

  struct Outputs {
    bool wave_begun = false;
    bool wave_won = false;
    bool terminated = false;
    Findings findings;
    // After Sent: the encoded tag, for the basic message to carry.
    wire::Bytes tag;

    void begin_wave() { wave_begun = true; }
    // The test that this node began last has come back unbeaten from every node. If all the work was done
    // when it began, the node announces in this same step.
    void win_wave() { wave_won = true; }
    // This node now knows that all the work is done. Every node says so, once.
    void announce() { terminated = true; }
    bool any() const {
      return (int{wave_begun} | int{wave_won} | int{terminated} | int{findings.any()}) != 0;
    }
  };

  struct Status {
    bool may_start = false;
    // A detector that has no waves stays white.
    WaveView wave;
  };

  struct Traits {
    bool tagged = false;
    bool waits_for = false;
    bool takes_snapshots = false;
    Codec tag;
    // For each kind of message, whether it is an Announcement.
    std::span<const bool> announcements;
  };
  template <class M>
  static constexpr Traits traits{!std::is_empty_v<typename M::Tag>, WaitsFor<M>, TakesSnapshots<M>,
                                 codec_of<typename M::Tag>, announcements_of<typename M::Message>};

  // clang-format off
  template <class M>
  static consteval bool admits() {
    TACET_REQUIRE(requires { typename M::Tag; }, "a detector has a public `using Tag = NoTag`, or its own tag")
    TACET_REQUIRE((requires(const M& machine, const Site& site) { bool{machine.may_start(site)}; }),
                  "a detector has a public `bool may_start(const Site&) const`")
    TACET_REQUIRE(TACET_CAN_CALL(start(site, out)), "a detector has a public `void start(const Site&, Out&)`")
    TACET_REQUIRE((requires(M& machine, const Site& site, typename M::Out& out) {
                    { machine.sent(site, NodeId{}, out) } -> std::same_as<typename M::Tag>;
                  }), "a detector has a public `Tag sent(const Site&, NodeId to, Out&)`")
    TACET_REQUIRE(TACET_CAN_CALL(received(site, NodeId{}, std::declval<typename M::Tag>(), out)),
                  "a detector has a public `void received(const Site&, NodeId from, Tag, Out&)`")
    TACET_REQUIRE(TACET_CAN_CALL(idle(site, out)), "a detector has a public `void idle(const Site&, Out&)`")
    return detail::can_encode<typename M::Tag, M>();
  }
  // clang-format on

  static void give(auto& machine, const Site& site, Start /*input*/, auto& out) { machine.start(site, out); }
  static void give(auto& machine, const Site& site, Idle /*input*/, auto& out) { machine.idle(site, out); }
  static void give(auto& machine, const Site& site, Sent sent, auto& out) {
    wire::encode(out.tag, machine.sent(site, sent.to, out));
  }
  template <class M>
  static void give(M& machine, const Site& site, Received received, auto& out) {
    machine.received(site, received.from, wire::from_bytes<typename M::Tag>(received.tag), out);
  }
  template <class M>
  static void give(M& machine, const Site& site, Tally tally, auto& out) {
    if constexpr (Tallies<M>) {
      machine.tally(site, tally.peer, tally.sent, tally.received, out);
    } else {
      for (; tally.received > 0; --tally.received) machine.received(site, tally.peer, {}, out);
      for (; tally.sent > 0; --tally.sent) machine.sent(site, tally.peer, out);
    }
  }
  static void give(auto& machine, const Site& site, BasicLost lost, auto& out) {
    if constexpr (requires { machine.basic_lost(site, lost.to, out); })
      machine.basic_lost(site, lost.to, out);
  }
  template <class M>
  static void give(M& machine, const Site& /*site*/, WaitFor wait, auto& /*out*/) {
    if constexpr (WaitsFor<M>) machine.wait_for(wait.peers);
  }

  template <class M>
  static Status status(const M& machine, const Site& site) {
    if constexpr (ShowsWave<M>) return {machine.may_start(site), machine.wave()};
    return {machine.may_start(site), {}};
  }
};

template <class Message, class Stored = NothingStored>
struct Out : tacet::Out<Message, Stored>, Contract::Outputs {
  using Contract = termination::Contract;

  void clear() {
    tacet::Out<Message, Stored>::clear();
    wave_begun = wave_won = terminated = false;
    if (findings.any()) findings = {};
    tag.clear();
  }
};

template <class M>
concept Machine = std::same_as<typename M::Out::Contract, Contract>;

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
