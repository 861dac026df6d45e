#pragma once

// What the echo algorithms share. They follow Friedemann Mattern, "Asynchronous Distributed Termination:
// Parallel and Symmetric Solutions with Echo Algorithms"; sections and lines in comments are that paper's.
// All need a connected graph of two-way links, with basic messages only on those links (lemma 3), and none
// but echo-elect-first needs them to keep order.

#include <algorithm>

#include "tacet/protocol/termination/contract.hpp"

namespace tacet::termination {

// A wave's name: the virtual time (t, i) of section 5. The default is below every wave.
struct Wave {
  Stamp round;
  NodeId initiator = 0;
  TACET_FIELDS(round, initiator);

  bool exists() const { return round != Stamp{}; }
  Wave next(NodeId self) const { return {round.next(), self}; }
  WaveView view(NodeId parent, bool engaged) const {
    return {exists() ? initiator : no_node, parent, engaged};
  }
  auto operator<=>(const Wave&) const = default;
};

struct Query {
  static constexpr std::string_view kind = "query";
  Wave wave;
  TACET_FIELDS(wave);
};

inline NodeId degree(const Site& site) { return static_cast<NodeId>(site.neighbours.size()); }

// The place of `peer` among the neighbours.
inline std::size_t link_to(const Site& site, NodeId peer) {
  // Counting has no branch to mispredict, which for a few links beats a search.
  if (site.neighbours.size() <= 16) {
    std::size_t below = 0;
    for (const NodeId other : site.neighbours) below += other < peer ? 1 : 0;
    return below;
  }
  return std::lower_bound(site.neighbours.begin(), site.neighbours.end(), peer) - site.neighbours.begin();
}

// "send to NEIGHBORS - {except}"
void flood(const Site& site, NodeId except, const auto& message, auto& out) {
  out.send_to_neighbours(site, message, except);
}

// Announces, the first time only, and tells every other neighbour. The paper leaves the verdict with the node
// that finds it.
void flood_verdict(const Site& site, NodeId from, bool& informed, auto& out) {
  if (informed) return;
  informed = true;
  out.announce();
  flood(site, from, Done{}, out);
}

}  // namespace tacet::termination
