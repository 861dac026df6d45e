#pragma once

#include "tacet/protocol/exclusion/contract.hpp"
#include "tacet/protocol/exclusion/ticket.hpp"

namespace tacet::exclusion {

// Lamport, "Time, Clocks, and the Ordering of Events in a Distributed System" (1978); the rules are that
// paper's five. Every node keeps a copy of the whole queue. A node enters when it is first in its own copy
// and every peer has acknowledged its request. It needs FIFO links, on which no earlier request can then be
// on its way.
class Lamport {
 public:
  struct Request {
    static constexpr std::string_view kind = "request";
    Stamp stamp;
    TACET_FIELDS(stamp);
  };
  struct Reply {
    static constexpr std::string_view kind = "reply";
  };
  struct Release {
    static constexpr std::string_view kind = "release";
  };
  using Message = std::variant<Request, Reply, Release>;
  using Out = exclusion::Out<Message>;

  static std::span<const Algorithm<Lamport>> variants();

  void acquire(const Site& site, Out& out);
  void release(const Site& site, Out& out);
  void on(const Site& site, NodeId from, const Request& request, Out& out);
  void on(const Site& site, NodeId from, const Reply& reply, Out& out);
  void on(const Site& site, NodeId from, const Release& release, Out& out);

  // For display.
  std::vector<NodeId> queue() const { return nodes_of(queue_); }

 private:
  void dequeue(NodeId node);
  void enter_if_first(const Site& site, Out& out);

  Stamp clock_;                // The highest stamp seen.
  std::vector<Ticket> queue_;  // Sorted.
  NodeId awaited_ = 0;         // Replies still to come.
  bool waiting_ = false;

 public:
  TACET_FIELDS(clock_, queue_, awaited_, waiting_);
};

}  // namespace tacet::exclusion
