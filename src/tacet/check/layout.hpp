#pragma once

// The network that a search runs an algorithm on.

#include "tacet/check/family.hpp"
#include "tacet/check/links.hpp"
#include "tacet/machine/detail/any_problem.hpp"
#include "tacet/protocol/quorum/quorums.hpp"

namespace tacet::check {

struct Layout {
  AnyAlgorithm algorithm;
  Links graph;
  // Site::size.
  NodeId size_told = 0;
  quorum::Quorums quorums{};
  // What Expansion::add_faults() may do.
  Faults faults{};

  bool fifo = false;
  // A timer waits for the messages that were sent with it, and for their direct answers.
  bool bounded_delay = false;
  OwnMessages own_messages = OwnMessages::at_once;
  // If not 0, stamps are renumbered after each move, in order, and no further apart than this.
  std::uint32_t stamp_gap = 0;
  // See Expansion::backlogged().
  std::uint32_t backlog = ~std::uint32_t{0};
  // The reduction: deliver at once each message that its receiver would ignore. A stale message otherwise
  // doubles the states for as long as it is in flight.
  bool drop_ignored = false;
  // Whether a message can vanish without arriving. Rules::carries() is then asked of each.
  bool filtered = false;

  NodeId size() const { return static_cast<NodeId>(graph.names.size()); }
  bool forever() const { return stamp_gap != 0; }
};

// As the algorithm declares it, and then as `settings` say: any of the settings below, and of fault_settings.
// Throws UsageError.
Layout layout_for(AnyAlgorithm algorithm, Links graph, const Settings& settings);

// Gives a family these algorithms, the reduction, and the settings `links`, `forever`, `stamp-gap` and
// `backlog`, unless it has its own of the same name.
void add_network_settings(Family& family, const std::vector<Info>& algorithms);
// `quorums`, `late-messages` and `queue-own-messages`.
std::vector<Setting> message_settings();

}  // namespace tacet::check
