#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "tacet/graph/detail/names.hpp"

namespace tacet::graph {

// Union-find with path halving. A set's root is its lowest node.
class DisjointSets {
 public:
  explicit DisjointSets(Node nodes) : parent_(nodes) { std::iota(parent_.begin(), parent_.end(), Node{0}); }

  // False if they were in one set already.
  bool join(Node a, Node b) {
    a = root_of(a);
    b = root_of(b);
    parent_[std::max(a, b)] = std::min(a, b);
    return a != b;
  }

  // For each node.
  [[nodiscard]] std::vector<Node> roots() && {
    for (Node& ancestor : parent_) ancestor = parent_[ancestor];  // A parent always precedes its children.
    return std::move(parent_);
  }

 private:
  Node root_of(Node node) {
    while (parent_[node] != node) node = parent_[node] = parent_[parent_[node]];
    return node;
  }

  std::vector<Node> parent_;
};

}  // namespace tacet::graph
