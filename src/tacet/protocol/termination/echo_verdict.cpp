// How EchoTime tells every node of the verdict, which the paper leaves with the initiator.

#include <utility>

#include "tacet/protocol/termination/echo_time_variants.hpp"

namespace tacet::termination {

// The winning wave's tree costs n - 1 messages, but serves only where no later wave can replace it: where,
// once a wave has reached every node, nobody begins another without its initiator's consent.
bool EchoTime::keeps_tree(Policy policy) {
  return !policy.always_flood && policy.restart != Restart::wake_up && policy.restart != Restart::back_off;
}

void EchoTime::on(const Site& site, NodeId from, const Done& /*done*/, Out& out) {
  spread_verdict(site, from, out);
}

void EchoTime::spread_verdict(const Site& site, NodeId from, Out& out) {
  if (!verdict_on_tree_) {
    if (restart_ == Restart::back_off) out.cancel_timer();
    flood_verdict(site, from, informed_, out);
  } else if (!std::exchange(informed_, true)) {
    out.announce();
    std::exchange(children_, {}).for_each(site, [&](NodeId child) {
      if (child != from) out.send(child, Done{});
    });
  }
}

}  // namespace tacet::termination
