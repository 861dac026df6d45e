#pragma once

#include "tacet/protocol/exclusion/contract.hpp"
#include "tacet/protocol/exclusion/node_set.hpp"

namespace tacet::exclusion {

// Ricart and Agrawala, "An Optimal Algorithm for Mutual Exclusion in Computer Networks" (1981): ask every
// peer, and enter once all have replied. A peer that is ahead in line holds its reply back until it leaves.
// Links need not keep order.
class RicartAgrawala {
 public:
  struct Request {
    static constexpr std::string_view kind = "request";
    Stamp stamp;
    TACET_FIELDS(stamp);
  };
  struct Reply {
    static constexpr std::string_view kind = "reply";
  };
  // Only implied_replies.hpp sends this: "wait for my reply".
  struct Defer {
    static constexpr std::string_view kind = "defer";
  };
  using Message = std::variant<Request, Reply, Defer>;
  using Out = exclusion::Out<Message>;

  static std::span<const Algorithm<RicartAgrawala>> variants();

  void acquire(const Site& site, Out& out);
  void release(const Site& site, Out& out);
  void on(const Site& site, NodeId j, const Request& request, Out& out);
  void on(const Site& site, NodeId j, const Reply& reply, Out& out);
  void on(const Site& /*site*/, NodeId j, const Defer& /*defer*/, Out& /*out*/) { awaited_.insert(j); }

  // For display: who waits for this node's reply.
  std::vector<NodeId> queue() const;

 protected:
  void choose_sequence_number();
  void ask(NodeId j, Out& out);
  void enter_if_agreed(Out& out);
  void update_highest(const Request& request);
  bool defer_it(const Site& site, NodeId j, const Request& request) const;
  void defer(NodeId j, Out& out);

  Stamp clock_;                 // The paper's Highest_Sequence_Number.
  std::optional<Stamp> stamp_;  // Our_Sequence_Number, while Requesting_Critical_Section.
  bool inside_ = false;
  NodeSet awaited_;   // The peers behind Outstanding_Reply_Count.
  NodeSet deferred_;  // Reply_Deferred: they get theirs when this node leaves.

 public:
  TACET_FIELDS(clock_, stamp_, inside_, awaited_, deferred_);
};

}  // namespace tacet::exclusion
