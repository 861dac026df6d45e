#include "tacet/lock/agent/links.hpp"

#include <algorithm>

#include "tacet/base/detail/wire.hpp"
#include "tacet/base/error.hpp"

namespace tacet::lock {

Links::Links(net::Loop& loop, net::MeshOptions options, std::uint64_t run, Events& events)
    : run_(run),
      events_(events),
      inviting_(loop, [this] { invite(); }),
      mesh_(loop, std::move(options), *this) {}

void Links::dial(const std::vector<std::string>& addresses) {
  std::erase_if(invitations_, [&](const auto& entry) {
    const auto& [address, invitation] = entry;
    if (std::ranges::count(addresses, address) > 0) return false;
    if (invitation.peer && !mesh_.is_up(*invitation.peer)) mesh_.close(*invitation.peer);
    return true;
  });
  for (const std::string& address : addresses) {
    if (invitations_.try_emplace(address).second) inviting_.start({});
  }
}

void Links::invite() {
  for (auto& [address, invitation] : invitations_) {
    try {
      if (!invitation.peer) invitation.peer = mesh_.invite(net::Address::parse(address));
    } catch (const UsageError& error) {
      invitation.trouble = error.what();
    }
  }
}

net::LinkStatus Links::status(const std::string& address) const {
  const auto found = invitations_.find(address);
  if (found == invitations_.end()) return {};
  net::LinkStatus status = found->second.peer ? mesh_.status(*found->second.peer) : net::LinkStatus{};
  if (!status.up && status.trouble.empty()) status.trouble = found->second.trouble;
  return status;
}

void Links::on_up(net::PeerId peer) {
  Connection& connection = connections_[peer];
  for (const auto& [address, invitation] : invitations_) {
    if (invitation.peer == peer) connection.address = address;
  }
  mesh_.send(peer, wire::to_bytes(run_));
}

void Links::on_frame(net::PeerId peer, net::View payload) {
  Connection& connection = connections_.at(peer);
  if (connection.carries_link) return events_.on_message(peer, payload);
  if (connection.closing) return;
  if (connection.run != 0) {
    if (connection.run >= run_ || !payload.empty())
      throw BadMessage("it sent on a connection that is not its link");
    if (const std::optional<Id> old = link_to(connection.run)) close(*old, "it connected again");
    return open_link(peer);
  }
  connection.run = wire::from_bytes<std::uint64_t>(payload);
  if (const std::optional<Id> link = link_to(connection.run)) {
    if (!connection.address.empty()) events_.on_reached(*link, connection.address);
  } else if (run_ < connection.run) {
    mesh_.send(peer, {});
    open_link(peer);
  }
}

std::optional<Links::Id> Links::link_to(std::uint64_t run) const {
  for (const auto& [peer, connection] : connections_) {
    if (connection.run == run && connection.carries_link) return peer;
  }
  return std::nullopt;
}

void Links::open_link(net::PeerId peer) {
  connections_.at(peer).carries_link = true;
  events_.on_link_up(peer);
  for (const auto& [other, connection] : connections_) {
    if (connection.run == connections_.at(peer).run && !connection.address.empty() && !connection.closing)
      events_.on_reached(peer, connection.address);
  }
}

void Links::close(net::PeerId peer, const std::string& reason) {
  Connection& connection = connections_.at(peer);
  connection.closing = true;
  if (mesh_.is_up(peer)) mesh_.close(peer);
  if (std::exchange(connection.carries_link, false)) events_.on_link_down(peer, reason);
}

// A link ends with all the connections to its process, so that the next begins afresh.
void Links::on_down(net::PeerId peer, const std::string& reason) {
  const Connection ended = connections_.at(peer);
  for (auto& [address, invitation] : invitations_) {
    if (invitation.peer == peer) invitation = {.trouble = reason};
  }
  inviting_.start({});
  for (const auto& [other, connection] : connections_) {
    if (ended.carries_link && connection.run == ended.run && !connection.closing) close(other, reason);
  }
  connections_.erase(peer);
}

void Links::on_refused(const std::string& who, const std::string& reason) {
  events_.on_failed_handshake(who, reason);
}

}  // namespace tacet::lock
