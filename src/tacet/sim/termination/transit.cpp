#include "tacet/sim/termination/transit.hpp"

namespace tacet::sim::detection {

void Transit::draw_delays() {
  for (std::uint32_t& delay : delays_) delay = static_cast<std::uint32_t>(delay_.draw(random_));
  undrawn_ = delays_.size();
}

Ticks Transit::held_up(Event::Kind kind, NodeId from, NodeId to, Ticks arrival) {
  if (kind == Event::Kind::basic) arrival = now() + ((arrival - now()) * slow_basic_);
  if (routes_ != nullptr && kind == Event::Kind::control) {
    for (NodeId hops = routes_->hops(network_.position(from), network_.position(to)); hops > 1; --hops) {
      arrival += next_delay();
      ++extra_hops_;
    }
  }
  return fifo_ ? fifo_links_.arrival(from, to, now(), arrival) : arrival;
}

}  // namespace tacet::sim::detection
