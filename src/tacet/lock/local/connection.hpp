#pragma once

#include <functional>
#include <string>

#include "tacet/lock/local/messages.hpp"
#include "tacet/net/descriptor.hpp"

namespace tacet::lock {

// A way to an agent. Replies come on the socket.
struct Channel {
  net::Descriptor socket;
  // An agent in this process takes requests on the caller's thread, which saves waking its own.
  std::function<void(net::View)> deliver;
};

// A client's end of one connection. No call blocks.
class Connection {
 public:
  explicit Connection(Channel channel) : channel_(std::move(channel)) {}

  void queue(const auto& message) { append_as<ToAgent>(unsent_, message, scratch_); }
  // Sends as much as the socket takes.
  void flush();
  bool has_unsent() const { return !unsent_.empty(); }

  // Hands over all that has arrived. False once the agent has closed its end. Throws PeerError.
  bool receive(const std::function<void(FromAgent&)>& take);

  // What to wait for.
  pollfd interest() const;

 private:
  Channel channel_;
  net::FrameReader reader_{largest_reply};
  net::Buffer unsent_;
  net::Buffer scratch_;
};

// Asks the agent at `socket` for its status. Throws NoAgent, also if it does not answer.
Status inspect(const std::string& socket);
// The same for an order.
Answer give_order(const std::string& socket, const Order& order);

}  // namespace tacet::lock
