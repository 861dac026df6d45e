#pragma once

// A Peer's sockets, and the thread that keeps them alive. Each neighbour has one connection at a time.

#include <condition_variable>
#include <deque>
#include <set>
#include <thread>

#include "tacet/base/detail/wire.hpp"
#include "tacet/net/mesh.hpp"
#include "tacet/protocol/peer/roll_call.hpp"
#include "tacet/runtime/peer.hpp"

namespace tacet::peer {

// Never used twice, so nothing meant for one connection can reach the next.
using ConnectionId = std::uint64_t;

// For each connection: up, frames, down. A neighbour's next one comes up only after this is down or closed.
struct Arrival {
  enum class Kind : std::uint8_t { up, frame, down };

  Kind kind{};
  ConnectionId connection = 0;
  Identity peer;
  // It is one of the links that founders list.
  bool founding = false;
  wire::Bytes frame{};
  std::string reason{};
};

class Connections final : private net::MeshEvents {
 public:
  using Clock = std::chrono::steady_clock;
  // No frame closes the connection.
  using Outgoing = std::pair<ConnectionId, std::optional<wire::Bytes>>;

  Connections(const PeerOptions& options, Identity self);
  // Waits for the neighbours to read what was sent, unless they are silent.
  ~Connections() override;

  const std::string& address() const { return address_; }

  // These return once each link's `up` is among the arrivals, or throw PeerError.
  void found(const std::map<NodeId, std::string>& neighbours);
  NodeId connect(const std::string& address);

  void send(const std::vector<Outgoing>& frames);
  // Closes every connection, and tells each later caller why.
  void end(const std::string& reason);
  // All that has arrived. It waits until `deadline` for there to be any.
  std::deque<Arrival> take(Clock::time_point deadline);

 private:
  // The first frame each way. The dialer's comes first.
  struct Greeting {
    Identity from;
    // For a founding link: whom the dialer expects.
    std::optional<NodeId> founder;
    std::string refusal{};
    TACET_FIELDS(from, founder, refusal);
  };
  struct Connection {
    ConnectionId id = 0;
    bool dialled = false;
    std::optional<NodeId> founder{};
    // Known once it is up.
    std::optional<Identity> peer{};
  };
  // A dial that the program is waiting for.
  struct Call {
    std::string address;
    std::optional<NodeId> answered{};
    std::string failure{};
  };
  using Seat = std::map<net::PeerId, Connection>::iterator;

  void on_up(net::PeerId seat) override;
  void on_frame(net::PeerId seat, net::View payload) override;
  void on_down(net::PeerId seat, const std::string& reason) override;
  void on_refused(const std::string& who, const std::string& reason) override;

  NodeId call(const std::string& address, std::optional<NodeId> founder, Clock::time_point deadline);
  void answer(Seat seat, const Greeting& greeting);
  void hear_answer(Seat seat, const Greeting& greeting);
  std::string objection(const Greeting& greeting);
  void bring_up(Seat seat, Identity peer);
  void close(Seat seat);
  void arrive(Arrival arrival);
  Seat linked_to(NodeId peer);
  void await(Clock::time_point deadline, const std::function<bool()>& done);

  const Identity self_;
  const std::chrono::milliseconds connect_timeout_;
  const std::chrono::milliseconds silence_;
  std::string address_;

  // Used in turns of the loop.
  net::Loop loop_;
  std::map<net::PeerId, Connection> seats_;
  std::map<ConnectionId, net::PeerId> seat_of_;
  ConnectionId last_id_ = 0;
  // Why no call is taken now, if none is.
  std::string closed_because_;
  std::optional<Call> call_;
  // The founders that have yet to dial this one.
  std::set<NodeId> awaited_;
  std::string last_refusal_;
  std::size_t open_sockets_ = 0;
  std::deque<Arrival> arrivals_;
  net::Mesh mesh_;

  // Counts changes to the above, for a thread that waits.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t changes_ = 0;
  net::Deferred signal_;

  std::thread thread_;
};

}  // namespace tacet::peer
