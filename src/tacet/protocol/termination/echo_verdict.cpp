// How EchoTime tells every node of the verdict, which the paper leaves with the initiator.

#include <utility>

#include "tacet/protocol/termination/echo_time_variants.hpp"

namespace tacet::termination {

void EchoTime::on(const Site& site, NodeId from, const Done& /*done*/, Out& out) {
  spread_verdict(site, from, out);
}

void EchoTime::spread_verdict(const Site& site, NodeId from, Out& out) {
  if (!verdict_on_tree_) return spread_by_flood(site, from, out);
  if (std::exchange(informed_, true)) return;
  out.announce();
  std::exchange(children_, {}).for_each(site, [&](NodeId child) {
    if (child != from) out.send(child, Done{});
  });
}

void EchoTime::spread_by_flood(const Site& site, NodeId from, Out& out) {
  if (restart_ == Restart::back_off) out.cancel_timer();
  flood_verdict(site, from, informed_, out);
}

}  // namespace tacet::termination
