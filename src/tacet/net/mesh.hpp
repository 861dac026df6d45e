#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tacet/net/address.hpp"
#include "tacet/net/frame.hpp"
#include "tacet/net/key.hpp"
#include "tacet/net/loop.hpp"
#include "tacet/net/socket.hpp"

namespace tacet::net {

// A member's place in the list. Guests are numbered after the members, and a guest's number is used again.
using PeerId = std::uint32_t;

struct MeshOptions {
  // The same list, in the same order, on every host.
  std::vector<Address> members;
  // This host's place in `members`. A guest has none, and dials every member.
  std::optional<PeerId> self;
  // Where a member accepts. By default it binds `members[*self]`. A guest accepts only if given one.
  std::optional<Listener> listener;
  // Turns TLS on, and two ends talk if they share any of its secrets. Without it, every address must be on
  // loopback.
  std::optional<Key> key;
  // Whatever both ends must agree on, in words: the service, its wire version, its settings. A peer whose
  // terms differ is refused, with both texts in the reason.
  std::string terms;
  // What peers call this host in messages, if it is a guest.
  std::string name;
  bool admit_guests = false;
  // Whether to dial again after a link that was up has failed. Until it first comes up, it always is.
  bool redial = true;
  std::size_t max_frame = std::size_t{1} << 20U;
  std::chrono::milliseconds heartbeat{500};
  // A link that is silent for this long is down. A handshake takes several round trips, and gets five times
  // as long in all.
  std::chrono::milliseconds silence{5000};
};

// Throws UsageError. A Mesh checks its own addresses; this is for one that is bound beforehand.
void require_key_off_loopback(const Address& address, const std::optional<Key>& key);

// What a Mesh reports. Each call is made from the loop, in a turn, and never from inside a call to the mesh.
class MeshEvents {
 public:
  MeshEvents() = default;
  MeshEvents(const MeshEvents&) = delete;
  MeshEvents& operator=(const MeshEvents&) = delete;
  MeshEvents(MeshEvents&&) = delete;
  MeshEvents& operator=(MeshEvents&&) = delete;
  virtual ~MeshEvents() = default;

  virtual void on_up(PeerId peer) = 0;
  // `payload` is valid during the call. Throwing PeerError takes the link down.
  virtual void on_frame(PeerId peer, View payload) = 0;
  // Frames may have been lost, either way. A link that is replaced goes down before the new one comes up.
  virtual void on_down(PeerId peer, const std::string& reason) = 0;
  // A connection failed its handshake: another key, other terms, or garbage. Nothing else is affected.
  // Also, with the listener's address as `who`: connections cannot be accepted for now.
  virtual void on_refused(const std::string& /*who*/, const std::string& /*reason*/) {}
  // A backlog for `peer` has all been handed to the system.
  virtual void on_drained(PeerId /*peer*/) {}
};

struct LinkStatus {
  std::string name;
  bool up = false;
  std::string host;                                    // The IP address at the other end of the latest link.
  std::optional<std::chrono::nanoseconds> round_trip;  // Of the latest heartbeat.
  std::string trouble;                                 // Why it is down, if that is known.
};

// One ordered, framed link to every other member, which may start in any order. Of two members, the later in
// the list dials. With no members, it is an open network of guests that invite each other. Make, use and
// destroy it in a turn of its loop; only while no thread runs the loop may it be made and destroyed outside
// one. Heartbeats need the loop to keep running.
class Mesh {
 public:
  // Throws UsageError if it cannot listen, or would leave loopback without a key.
  Mesh(Loop& loop, MeshOptions options, MeshEvents& events);
  Mesh(const Mesh&) = delete;
  Mesh& operator=(const Mesh&) = delete;
  Mesh(Mesh&&) = delete;
  Mesh& operator=(Mesh&&) = delete;
  ~Mesh();

  // Queues one frame, which leaves when the turn ends. Never blocks. Does nothing if the link is down.
  void send(PeerId peer, View payload);

  // Bytes for `peer` that the system has not yet taken.
  std::size_t queued(PeerId peer) const;

  bool is_up(PeerId peer) const;
  LinkStatus status(PeerId peer) const;

  // Dials a guest until a link comes up, once, or close() is called. Throws UsageError as the constructor
  // does. An address whose last link or invitation has just ended is dialed after a growing delay.
  PeerId invite(const Address& guest);
  // Gives up an invitation, or closes a guest's link as finish() does. A link's on_down always follows, after
  // `silence` if the guest is silent.
  void close(PeerId guest);

  // Later handshakes use `key`. Links that were made under a secret that it lacks go down.
  void set_key(const Key& key);

  // Starts an orderly end: no more dialing or accepting, and each link closes after what is queued on it.
  // Frames still arrive until its on_down, and when that has come the peer has read everything.
  void finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tacet::net
