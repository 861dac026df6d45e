#pragma once

#include "tacet/protocol/exclusion/ricart_agrawala.hpp"

namespace tacet::exclusion {

// Ricart and Agrawala's implied reply: silence for a round trip means yes, so only a peer that defers a
// request answers it. It needs FIFO links and a bound on delays.
class ImpliedReplies : public RicartAgrawala {
 public:
  static std::span<const Algorithm<ImpliedReplies>> variants();

  void acquire(const Site& site, Out& out);
  using RicartAgrawala::on;
  void on(const Site& site, NodeId j, const Request& request, Out& out);
  void on_timer(const Site& site, Out& out);
};

}  // namespace tacet::exclusion
