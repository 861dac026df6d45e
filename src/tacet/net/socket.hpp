#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tacet/net/address.hpp"
#include "tacet/net/descriptor.hpp"
#include "tacet/net/frame.hpp"
#include "tacet/net/loop.hpp"

namespace tacet::net {

// A listening TCP socket. It belongs to no loop yet, so it can be made before a fork.
struct Listener {
  Descriptor socket;
  Address address;  // With the port that the system chose, if port 0 was asked for.

  // Waits for the name to be resolved. Distributions give a host's own name a loopback address, such as
  // Debian's 127.0.1.1, which its peers cannot reach. Such a name listens on every interface, unless another
  // of `peers` has the same port on this machine. Throws UsageError.
  static Listener bind(const Address& address, const std::vector<Address>& peers = {});
};

// Those of `addresses` that name an interface of this machine. All names are looked up at once, and when one
// is found here the rest get half a second more. Throws UsageError if none is, and a name was not resolved.
std::vector<Address> on_this_machine(const std::vector<Address>& addresses);

// A connected TCP or Unix socket. Destroying it closes it, and is allowed inside its own callbacks.
class Stream {
 public:
  struct Events {
    std::function<void(View)> received;
    std::function<void(const std::string& reason)> closed;  // The last event.
    std::function<void()> drained;                          // queued() fell to zero. May be empty.
  };

  Stream(Loop& loop, Descriptor socket, Events events);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  Stream(Stream&&) = delete;
  Stream& operator=(Stream&&) = delete;
  ~Stream();

  // Sends what the socket takes at once, queues the rest, and leaves `bytes` empty. Calls nothing back: a
  // failure arrives later, as `closed`.
  void write(Buffer& bytes);

  std::size_t queued() const;

  // Ends this direction once the queue is empty. Receiving goes on.
  void finish();

  // The host at the other end of a TCP socket, for messages.
  std::string remote_host() const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

// Hands over each connection that arrives on a listening TCP or Unix socket.
class Acceptor {
 public:
  // Told why connections are left waiting, as when no descriptor is free; at most once in 10 s.
  using Troubled = std::function<void(const std::string& why)>;

  Acceptor(Loop& loop, Descriptor listening, std::function<void(Descriptor)> accepted,
           Troubled troubled = {});
  Acceptor(const Acceptor&) = delete;
  Acceptor& operator=(const Acceptor&) = delete;
  Acceptor(Acceptor&&) = delete;
  Acceptor& operator=(Acceptor&&) = delete;
  ~Acceptor();

 private:
  class State;
  std::shared_ptr<State> state_;
};

// One attempt to resolve an address and connect to it. While one of a name's addresses is silent, the next is
// tried beside it (RFC 8305). Destroying it abandons the attempt.
class Dial {
 public:
  // Gets either a socket or the reason why there is none.
  using Done = std::function<void(Descriptor socket, const std::string& failure)>;

  Dial(Loop& loop, const Address& address, Done done);
  Dial(const Dial&) = delete;
  Dial& operator=(const Dial&) = delete;
  Dial(Dial&&) = delete;
  Dial& operator=(Dial&&) = delete;
  ~Dial();

  // False while the name is being looked up.
  bool resolved() const;

  // Why there is no socket so far.
  std::string trouble() const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace tacet::net
