#pragma once

#include "tacet/protocol/exclusion/contract.hpp"
#include "tacet/protocol/exclusion/ticket.hpp"

namespace tacet::exclusion {

// Maekawa, "A sqrt(N) Algorithm for Mutual Exclusion in Decentralized Systems" (1985), with Sanders' rules
// (1987). It needs FIFO links and quorums. The messages have Lee's names: GRANT, FAIL and YIELD are Maekawa's
// LOCKED, FAILED and RELINQUISH.
//
// Each node is an arbiter with one vote, and a requester that enters on the votes of its whole quorum. Any
// two quorums meet, so two nodes cannot both have that. When votes are split, an arbiter INQUIREs after its
// vote, and a requester that cannot win yet YIELDs it.
class Maekawa {
 public:
  struct Request {
    static constexpr std::string_view kind = "request";
    Stamp stamp;
    TACET_FIELDS(stamp);
  };
  struct Grant {
    static constexpr std::string_view kind = "grant";
  };
  struct Release {
    static constexpr std::string_view kind = "release";
  };
  struct Fail {
    static constexpr std::string_view kind = "fail";
  };
  struct Inquire {
    static constexpr std::string_view kind = "inquire";
  };
  struct Yield {
    static constexpr std::string_view kind = "yield";
  };
  using Message = std::variant<Request, Grant, Release, Fail, Inquire, Yield>;
  using Out = exclusion::Out<Message>;

  static std::span<const Algorithm<Maekawa>> variants();

  // The requester.
  void acquire(const Site& site, Out& out);
  void release(const Site& site, Out& out);
  void on(const Site& site, NodeId from, const Grant& grant, Out& out);
  void on(const Site& site, NodeId from, const Fail& fail, Out& out);
  void on(const Site& site, NodeId from, const Inquire& inquire, Out& out);

  // The arbiter.
  void on(const Site& site, NodeId from, const Request& request, Out& out);
  void on(const Site& site, NodeId from, const Yield& yield, Out& out);
  void on(const Site& site, NodeId from, const Release& release, Out& out);

  // For display: who has this node's vote, and who waits for it.
  std::optional<NodeId> vote() const;
  std::vector<NodeId> queue() const { return nodes_of(queue_); }

 private:
  // What the requester last heard from one arbiter.
  enum class Answer : std::uint8_t { none, granted, inquired, refused };
  friend std::string_view to_text(Answer answer);

  Answer& answer_of(const Site& site, NodeId arbiter);
  void yield(NodeId arbiter, Answer& answer, Out& out);
  void vote_for_head(Out& out);

  Stamp clock_;  // The highest stamp seen.

  std::vector<Answer> answers_;  // One for each member of the quorum, while this node waits.
  NodeId votes_ = 0;             // Answers that are granted or inquired.
  NodeId refusals_ = 0;          // Answers that are refused: by a FAIL, or by this node's YIELD.

  std::optional<Ticket> vote_;
  // Sorted. A request gets ahead of the vote only with an INQUIRE, and all behind it have been refused.
  std::vector<Ticket> queue_;

 public:
  TACET_FIELDS(clock_, answers_, votes_, refusals_, vote_, queue_);
};

}  // namespace tacet::exclusion
