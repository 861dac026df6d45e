#include "tacet/protocol/termination/echo_link_counters.hpp"

#include "tacet/protocol/termination/echo_layer_steps.hpp"

namespace tacet::termination {

template class EchoLayer<LinkCounterPiggyback>;

std::int64_t LinkCounts::operator[](NodeId peer) const {
  const auto found = counts_.find(peer);
  return found == counts_.end() ? 0 : found->second;
}

void LinkCounts::add(NodeId peer, std::int64_t amount) {
  std::int64_t& count = counts_[peer];
  count += amount;
  if (count == 0) counts_.erase(peer);
}

NoTag LinkCounterPiggyback::sent(NodeId to) {
  sent_to.add(to, 1);
  return {};
}

void LinkCounterPiggyback::received(NodeId from, Tag /*tag*/, Findings& /*findings*/) {
  received_from.add(from, 1);
}

std::span<const Algorithm<EchoLinkCounters>> EchoLinkCounters::variants() {
  static constexpr Algorithm<EchoLinkCounters> all[] = {
      {{"echo-link-counters",
        "echo-time whose waves wait for the basic messages ahead of them",
        {.links = true}},
       [](const Site&) { return EchoLinkCounters(); }},
  };
  return all;
}

void EchoLinkCounters::tally(const Site& /*site*/, NodeId peer, std::uint64_t sent, std::uint64_t received,
                             Out& /*out*/) {
  waves_.count(static_cast<std::int64_t>(sent), static_cast<std::int64_t>(received));
  piggyback_.sent_to.add(peer, static_cast<std::int64_t>(sent));
  piggyback_.received_from.add(peer, static_cast<std::int64_t>(received));
}

}  // namespace tacet::termination
