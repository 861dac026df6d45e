#pragma once

// One process in a network whose peers and links come and go, over TCP. Link tacet::tcp.

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tacet/protocol/termination/contract.hpp"

namespace tacet {

struct PeerOptions {
  // No other peer of this network has it, or has ever had it.
  NodeId id = 0;
  // HOST:PORT. With port 0 the system picks one, and `on_listening` is told before any other peer is awaited.
  std::string listen = "127.0.0.1:0";
  std::function<void(const std::string& address)> on_listening{};

  // A founder begins active. It lists its first neighbours, each of which lists it in turn, and these links
  // connect all the founders. The higher id dials, so only the address of a lower id is used.
  std::map<NodeId, std::string> neighbours{};
  // A newcomer gives the address of any peer instead. It begins passive.
  std::string join{};

  // These three are the same on every peer. The algorithm is any detector that follows links.
  std::string algorithm = "echo-dynamic";
  // For one that needs it, such as echo-census: how many peers there are. Their ids are below this.
  NodeId size = 0;
  // Made by `tacet keygen`. It turns on TLS 1.3, and only peers on loopback may go without.
  std::string key_file{};

  // How long to try for a link, at the start and in connect().
  std::chrono::milliseconds connect_timeout = std::chrono::seconds(60);
  // A link that is silent for this long is down. A background thread speaks for a peer that is computing.
  std::chrono::milliseconds silence = std::chrono::seconds(5);
  // The least time between two waves that this peer asks for, and the length of a detector's tick.
  std::chrono::milliseconds wave_interval{5};
  std::chrono::milliseconds tick{1};
  // send() never waits. It throws if backlog() would pass this.
  std::size_t max_backlog_bytes = std::size_t{1} << 28U;
};

// Each may be empty. They run on the program's thread, inside poll(), wait(), wait_for(), wake(), leave() and
// connect(), and may call none of those. One that throws ends the computation on every peer.
struct PeerHandlers {
  // This peer is active.
  std::function<void(NodeId from, std::string_view message)> message{};
  // A message's link went down first. If `in_doubt`, it may have been delivered all the same. This peer is
  // active, so it can send it another way. Without this handler, a loss ends the computation.
  std::function<void(NodeId to, std::string_view message, bool in_doubt)> lost{};
  // For every change, but not for a founder's first links.
  std::function<void(NodeId neighbour)> link_up{};
  std::function<void(NodeId neighbour, const std::string& reason)> link_down{};

  // Snapshots count from 1. Save this peer's state now.
  std::function<void(std::uint64_t snapshot)> record{};
  // This message was in transit across the snapshot. `message` is called for it next.
  std::function<void(std::uint64_t snapshot, NodeId from, std::string_view message)> in_transit{};
  // At the leader: every peer has recorded, and has had all that was in transit.
  std::function<void(std::uint64_t snapshot)> snapshot_complete{};
  // At the leader, after each wave that finds any: the peers that can never wake again, in order.
  std::function<void(const std::vector<NodeId>& peers)> deadlocked{};
};

// Some peers are dead or cannot be reached, so there is no verdict.
struct Partitioned : PeerError {
  Partitioned(const std::string& message, NodeId reached_peers, std::vector<NodeId> missing_peers)
      : PeerError(message), reached(reached_peers), missing(std::move(missing_peers)) {}

  // How many are on this side.
  NodeId reached;
  // Those of the others that this side has had links to. Empty if the detector counted without naming.
  std::vector<NodeId> missing;
};

// The same on every peer that has the verdict. Peers that left are not in it.
struct SpanningTree {
  // The root. If several peers each found the verdict for themselves, each is a root, and this is the
  // highest.
  NodeId leader = no_node;
  // Of each peer; no_node at a root.
  std::map<NodeId, NodeId> parents;

  std::vector<NodeId> children(NodeId peer) const;
};

// One thread uses it at a time. Misuse, such as a change that the algorithm does not tolerate, throws
// UsageError and changes nothing. When there can be no verdict, calls throw PeerError or Partitioned.
class Peer {
 public:
  static constexpr std::size_t max_message_bytes = std::size_t{16} << 20U;

  // Returns once its first links are up.
  explicit Peer(const PeerOptions& options, PeerHandlers handlers = {});
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  // Before the verdict or leave(), this ends the computation on every peer.
  ~Peer();

  [[nodiscard]] NodeId id() const;
  [[nodiscard]] const std::string& address() const;
  // In order. It changes only in this peer's own calls.
  [[nodiscard]] std::vector<NodeId> neighbours() const;

  // Only an active peer sends. Messages on a link keep their order. One to a former neighbour is lost.
  void send(NodeId to, std::string_view message);
  // The bytes of messages that have not been acknowledged.
  [[nodiscard]] std::size_t backlog() const;
  // While active: from now on only these neighbours may wake this peer. For echo-deadlock.
  void expect_from(std::vector<NodeId> neighbours);

  // A peer is active until it waits, and again from each message until it next waits.
  [[nodiscard]] bool is_active() const;
  // Runs handlers for what has arrived, and returns whether anything had. An active peer stays active.
  bool poll();
  // Says that this peer has no work but that of its handlers, and runs them until the verdict: every peer is
  // out of work, and every message has been handled or reported lost.
  void wait();
  // The same, but false if `timeout` passes first. With a timeout of 0 it only says that the peer is idle.
  [[nodiscard]] bool wait_for(std::chrono::duration<double> timeout);
  // Makes a passive peer active, for work that no message brought. That takes the consent of an active peer.
  // False if the verdict came first, which then does not cover that work.
  [[nodiscard]] bool wake();

  // Makes a link, and returns the id of the peer at that address. Handlers learn of it, and neighbours()
  // lists it, by the time that this returns. A failure to connect throws PeerError and changes nothing.
  NodeId connect(const std::string& address);
  // Closes a link, once the messages on it have been handled.
  void disconnect(NodeId neighbour);
  // Waits until this peer is passive, and leaves the others to go on. They must stay connected without it.
  void leave();

  // This peer's part in the latest wave.
  [[nodiscard]] termination::WaveView wave() const;
  // After the verdict.
  [[nodiscard]] SpanningTree tree() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tacet
