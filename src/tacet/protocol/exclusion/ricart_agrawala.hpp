#pragma once

#include "tacet/protocol/exclusion/contract.hpp"
#include "tacet/protocol/exclusion/node_set.hpp"

namespace tacet::exclusion {

// Ricart and Agrawala, "An Optimal Algorithm for Mutual Exclusion in Computer Networks" (1981): ask every
// peer, and enter once all have replied. A peer that is ahead in line holds its reply back until it leaves.
// Links need not keep order, except for implied consent, which also needs a bound on delays.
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
  // With implied consent only: "wait for my reply".
  struct Defer {
    static constexpr std::string_view kind = "defer";
  };
  using Message = std::variant<Request, Reply, Defer>;
  using Out = exclusion::Out<Message>;

  enum class Consent : std::uint8_t {
    // Every request gets a reply from every peer.
    replied,
    // The paper's implied reply: silence for a round trip means yes.
    implied,
    // Carvalho and Roucairol (1983): a reply stays good until the peer asks for it back.
    kept,
  };

  explicit RicartAgrawala(Consent consent = Consent::replied) : consent_(consent) {}
  static std::span<const Algorithm<RicartAgrawala>> variants();

  void acquire(const Site& site, Out& out);
  void release(const Site& site, Out& out);
  void on(const Site& site, NodeId from, const Request& request, Out& out);
  void on(const Site& site, NodeId from, const Reply& reply, Out& out);
  void on(const Site& site, NodeId from, const Defer& defer, Out& out);
  void on_timer(const Site& site, Out& out);

  // For display: who waits for this node's reply.
  std::vector<NodeId> queue() const;

 private:
  void ask(NodeId peer, Out& out);
  void reply(NodeId peer, Out& out);
  void enter_if_agreed(Out& out);

  Consent consent_;
  Stamp clock_;                 // The paper's Highest_Sequence_Number.
  std::optional<Stamp> stamp_;  // Our_Sequence_Number, from acquire() until release().
  bool inside_ = false;
  bool listening_ = false;  // Implied consent: a peer may yet object.
  NodeSet awaited_;         // The peers behind Outstanding_Reply_Count.
  NodeSet deferred_;        // Reply_Deferred: they get theirs when this node leaves.
  NodeSet kept_;            // Kept consent: peers that have not asked since they replied.

 public:
  TACET_FIELDS(clock_, stamp_, inside_, listening_, awaited_, deferred_, kept_);
};

}  // namespace tacet::exclusion
