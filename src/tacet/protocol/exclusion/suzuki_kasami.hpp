#pragma once

#include "tacet/protocol/exclusion/contract.hpp"
#include "tacet/protocol/exclusion/ticket.hpp"

namespace tacet::exclusion {

// Suzuki and Kasami, "A Distributed Mutual Exclusion Algorithm" (1985): whoever has the token, the paper's
// PRIVILEGE, may enter. A node without it broadcasts a numbered request. The token knows which requests have
// been served, and so tells a fresh request from one that was slow. Links need not keep order.
class SuzukiKasami {
 public:
  // A request number for each node that has made one, sorted by node.
  using Numbers = std::vector<Ticket>;

  struct Request {
    static constexpr std::string_view kind = "request";
    Stamp number;
    TACET_FIELDS(number);
  };
  struct Token {
    static constexpr std::string_view kind = "token";
    Numbers served;             // The paper's LN.
    std::vector<NodeId> queue;  // Its Q.
    TACET_FIELDS(served, queue);
  };
  using Message = std::variant<Request, Token>;
  using Out = exclusion::Out<Message>;

  // Node 0 starts with the token.
  explicit SuzukiKasami(const Site& site);
  static std::span<const Algorithm<SuzukiKasami>> variants();

  void acquire(const Site& site, Out& out);
  void release(const Site& site, Out& out);
  void on(const Site& site, NodeId from, const Request& request, Out& out);
  void on(const Site& site, NodeId from, const Token& token, Out& out);

  // For display: who waits for the token, if it is here.
  std::vector<NodeId> queue() const { return token_ ? token_->queue : std::vector<NodeId>(); }

 private:
  bool unserved(NodeId node, Stamp number) const;
  void pass_token(NodeId to, Out& out);

  Numbers heard_;  // The paper's RN.
  std::optional<Token> token_;
  bool requesting_ = false;  // From acquire() until release().

 public:
  TACET_FIELDS(heard_, token_, requesting_);
};

}  // namespace tacet::exclusion
