#pragma once

#include <algorithm>
#include <vector>

#include "tacet/machine/detail/types.hpp"

namespace tacet::exclusion {

// A request's place in line: the lower stamp goes first, and the lower node breaks a tie.
struct Ticket {
  Stamp stamp;
  NodeId node = 0;
  TACET_FIELDS(stamp, node);

  auto operator<=>(const Ticket&) const = default;
};

// Keeps `queue` sorted.
inline void enqueue(std::vector<Ticket>& queue, Ticket ticket) {
  queue.insert(std::upper_bound(queue.begin(), queue.end(), ticket), ticket);
}

inline std::vector<NodeId> nodes_of(const std::vector<Ticket>& tickets) {
  std::vector<NodeId> nodes;
  nodes.reserve(tickets.size());
  for (const Ticket& ticket : tickets) nodes.push_back(ticket.node);
  return nodes;
}

}  // namespace tacet::exclusion
