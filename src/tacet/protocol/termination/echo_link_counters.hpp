#pragma once

#include <cstdint>
#include <map>

#include "tacet/protocol/termination/echo_layer.hpp"

namespace tacet::termination {

// A number for each neighbour. Zeros take no room, so that equal counts make equal states.
class LinkCounts {
 public:
  std::int64_t operator[](NodeId peer) const;
  void add(NodeId peer, std::int64_t amount);

 private:
  std::map<NodeId, std::int64_t> counts_;

 public:
  TACET_FIELDS(counts_);
  friend std::string to_text(const LinkCounts& counts) { return describe(counts.counts_); }
};

// Mattern's section 7: a control message says how many basic messages went over its link before it, and waits
// until that many have arrived. So a wave fails only if a basic message is received while it runs.
struct LinkCounterPiggyback : PlainPiggyback {
  struct Payload {
    std::int64_t after = 0;
    TACET_FIELDS(after);
  };

  LinkCounts sent_to;
  LinkCounts received_from;
  TACET_FIELDS(sent_to, received_from);

  Tag sent(NodeId to);
  void received(NodeId from, Tag tag, Findings& findings);
  Payload query_payload(NodeId to) const { return {sent_to[to]}; }
  Payload echo_payload(const Site& /*site*/, NodeId to) const { return query_payload(to); }
  bool accepts(NodeId from, const Wave& /*wave*/, const auto& payload) const {
    return received_from[from] >= payload.after;
  }
};

extern template class EchoLayer<LinkCounterPiggyback>;

// One initiator needs at most 2e(m + 1) control messages, for m basic ones.
class EchoLinkCounters : public EchoLayer<LinkCounterPiggyback> {
 public:
  static std::span<const Algorithm<EchoLinkCounters>> variants();

  void tally(const Site& site, NodeId peer, std::uint64_t sent, std::uint64_t received, Out& out);
};

}  // namespace tacet::termination
