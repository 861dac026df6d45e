#pragma once

#include "tacet/protocol/exclusion/ricart_agrawala.hpp"

namespace tacet::exclusion {

// Carvalho and Roucairol (1983): Ricart-Agrawala in which a reply stays good until the peer asks for it back.
class RoucairolCarvalho : public RicartAgrawala {
 public:
  static std::span<const Algorithm<RoucairolCarvalho>> variants();

  void acquire(const Site& site, Out& out);
  void release(const Site& site, Out& out);
  using RicartAgrawala::on;
  void on(const Site& site, NodeId j, const Request& request, Out& out);
  void on(const Site& site, NodeId j, const Reply& reply, Out& out);

 private:
  NodeSet kept_;  // The peers that have replied, and have had no reply from this node since.

 public:
  TACET_FIELDS(clock_, stamp_, inside_, awaited_, deferred_, kept_);
};

}  // namespace tacet::exclusion
