#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tacet/net/mesh.hpp"

namespace tacet::lock {

// One ordered link to each other agent's process, whichever of the two has dialed.
//
// An agent dials every member, since that is how it knows which process answers at an address. So two members
// have two connections. Each opens with the runs of its ends; the lower run then picks one to carry the link,
// with an empty frame. The other only keeps its heartbeat.
class Links final : private net::MeshEvents {
 public:
  using Id = net::PeerId;

  class Events {
   public:
    virtual void on_link_up(Id link) = 0;
    virtual void on_reached(Id link, const std::string& address) = 0;
    // Throwing PeerError takes the link down.
    virtual void on_message(Id link, net::View payload) = 0;
    virtual void on_link_down(Id link, const std::string& reason) = 0;
    virtual void on_failed_handshake(const std::string& who, const std::string& reason) = 0;

   protected:
    ~Events() = default;
  };

  // Throws UsageError if it cannot listen.
  Links(net::Loop& loop, net::MeshOptions options, std::uint64_t run, Events& events);

  // From now on it keeps dialing these, and no others.
  void dial(const std::vector<std::string>& addresses);
  void send(Id link, net::View payload) { mesh_.send(link, payload); }
  void set_key(const net::Key& key) { mesh_.set_key(key); }

  net::LinkStatus status(Id link) const { return mesh_.status(link); }
  // Of the connection to one of those addresses.
  net::LinkStatus status(const std::string& address) const;

 private:
  struct Connection {
    // Empty if the other end dialed.
    std::string address;
    std::uint64_t run = 0;
    bool carries_link = false;
    bool closing = false;
  };
  struct Invitation {
    std::optional<net::PeerId> peer;
    std::string trouble;
  };

  void on_up(net::PeerId peer) override;
  void on_frame(net::PeerId peer, net::View payload) override;
  void on_down(net::PeerId peer, const std::string& reason) override;
  void on_refused(const std::string& who, const std::string& reason) override;

  std::optional<Id> link_to(std::uint64_t run) const;
  void open_link(net::PeerId peer);
  void close(net::PeerId peer, const std::string& reason);
  void invite();

  std::uint64_t run_;
  Events& events_;
  std::map<net::PeerId, Connection> connections_;
  std::map<std::string, Invitation> invitations_;
  net::Timer inviting_;
  net::Mesh mesh_;
};

}  // namespace tacet::lock
