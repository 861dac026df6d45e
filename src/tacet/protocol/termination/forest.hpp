#pragma once

#include <algorithm>
#include <cstdint>

#include "tacet/machine/detail/types.hpp"

namespace tacet::termination {

// Fixed control trees over nodes that can all reach each other. Nodes are numbered level by level, the roots
// first, so that a node finds its parent and children by arithmetic.
struct Forest {
  NodeId size = 1;
  NodeId roots = 1;
  NodeId radix = 2;

  // One tree, as shallow as a radix of 16 allows, and no wider than that depth requires.
  static Forest tree(NodeId size);
  // The same with the top node left out: the roots talk to each other, which saves a hop.
  static Forest grove(NodeId size);
  // 0, 1, 2 and so on, each the parent of the next.
  static Forest chain(NodeId size) { return {size, 1, 1}; }

  bool is_root(NodeId node) const { return node < roots; }
  NodeId parent(NodeId node) const { return is_root(node) ? no_node : (node - roots) / radix; }
  NodeId root_of(NodeId node) const {
    while (!is_root(node)) node = parent(node);
    return node;
  }
  NodeId first_child(NodeId node) const {
    return static_cast<NodeId>(std::min<std::uint64_t>(roots + std::uint64_t{node} * radix, size));
  }
  NodeId child_count(NodeId node) const { return std::min(radix, size - first_child(node)); }

  void send_to_children(NodeId node, const auto& message, auto& out) const {
    for (NodeId i = 0; i < child_count(node); ++i) out.send(first_child(node) + i, message);
  }
};

}  // namespace tacet::termination
