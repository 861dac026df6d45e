#include "tacet/sim/termination/transit.hpp"

namespace tacet::sim::detection {

Ticks Transit::held_up(Event::Kind kind, NodeId from, NodeId to, Ticks arrival) {
  if (kind == Event::Kind::basic) arrival = now() + ((arrival - now()) * slow_basic_);
  if (routes_ != nullptr && kind == Event::Kind::control) {
    for (NodeId hops = routes_->hops(network_.position(from), network_.position(to)); hops > 1; --hops) {
      arrival += delay_.draw(random_);
      ++extra_hops_;
    }
  }
  return fifo_ ? fifo_links_.arrival(from, to, now(), arrival) : arrival;
}

}  // namespace tacet::sim::detection
