#pragma once

// Quorum systems: a set of nodes for each node, such that any two sets meet.

#include <span>
#include <string_view>
#include <vector>

#include "tacet/machine/detail/types.hpp"

namespace tacet::quorum {

// Element i is node i's quorum: sorted, and with i in it.
using Quorums = std::vector<std::vector<NodeId>>;

struct Kind {
  std::string_view name;
  std::string_view summary;
  Quorums (*construct)(NodeId nodes);
};

// The first is the default.
std::span<const Kind> kinds();

// Both throw UsageError: for an unknown name, and for no nodes or too many.
const Kind& find_kind(std::string_view name, std::span<const Kind> among = kinds());
Quorums build(const Kind& kind, NodeId nodes);

// How many quorums each node serves in.
std::vector<std::uint32_t> loads(const Quorums& quorums);

}  // namespace tacet::quorum
