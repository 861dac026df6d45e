#include "tacet/graph/generators.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "tacet/base/detail/random.hpp"
#include "tacet/base/error.hpp"
#include "tacet/graph/builder.hpp"
#include "tacet/graph/disjoint_sets.hpp"

namespace tacet::graph {
namespace {

Node checked_nodes(std::uint64_t nodes) {
  if (nodes == 0) throw UsageError("a graph needs at least one node");
  if (nodes > max_nodes) throw UsageError("the limit is " + std::to_string(max_nodes) + " nodes");
  return static_cast<Node>(nodes);
}

// Asking for the room at once shows at once if memory is short.
Builder builder_for(std::uint64_t edges) {
  if (edges > max_edges) throw UsageError("the limit is " + std::to_string(max_edges) + " edges");
  Builder builder;
  builder.expect_two_way(edges);
  return builder;
}

std::uint64_t pairs_among(std::uint64_t nodes) { return nodes * (nodes - 1) / 2; }

Builder tree_by(Node nodes, auto parent_of) {
  Builder builder;
  for (Node node = 1; node < nodes; ++node) builder.add({parent_of(node), node});
  return builder;
}

Graph lattice(std::uint64_t rows, std::uint64_t columns, bool wraps) {
  const Node height = checked_nodes(rows);
  const Node width = checked_nodes(columns);
  const Node nodes = checked_nodes(rows * columns);
  Builder builder = builder_for((height > 1 ? nodes : 0) + (width > 1 ? nodes : 0));
  for (Node row = 0; row < height; ++row) {
    for (Node column = 0; column < width; ++column) {
      const Node node = row * width + column;
      if (column + 1 < width || wraps) builder.add({node, column + 1 < width ? node + 1 : row * width});
      if (row + 1 < height || wraps) builder.add({node, row + 1 < height ? node + width : column});
    }
  }
  return std::move(builder).build(nodes);
}

std::vector<Node> shuffled_nodes(Node nodes, Random& random) {
  std::vector<Node> order(nodes);
  std::iota(order.begin(), order.end(), Node{0});
  random.shuffle(order);
  return order;
}

// An unordered pair of nodes as one number, which sorts by the lower node and then the higher.
using Pair = std::uint64_t;
Pair pair_of(std::uint64_t a, std::uint64_t b) { return std::min(a, b) << 32 | std::max(a, b); }

// Drawing again whatever came up twice is quick while at least half of all pairs are free.
void add_sparse_pairs(std::vector<Pair>& sorted, Node nodes, std::uint64_t wanted, Random& random) {
  while (sorted.size() < wanted) {
    std::vector<Pair> drawn;
    while (sorted.size() + drawn.size() < wanted) {
      const std::uint64_t a = random.below(nodes);
      const std::uint64_t b = random.below(nodes);
      if (a != b) drawn.push_back(pair_of(a, b));
    }
    std::sort(drawn.begin(), drawn.end());
    const std::vector<Pair> earlier = std::exchange(sorted, std::vector<Pair>(wanted));
    std::merge(earlier.begin(), earlier.end(), drawn.begin(), drawn.end(), sorted.begin());
    sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  }
}

// Knuth's selection sampling, over the pairs that are still free.
void add_dense_pairs(std::vector<Pair>& sorted, Node nodes, std::uint64_t wanted, Random& random) {
  const std::size_t taken = sorted.size();
  std::size_t next_taken = 0;
  std::uint64_t free_pairs = pairs_among(nodes) - taken;
  for (Node a = 0; a < nodes; ++a) {
    for (Node b = a + 1; b < nodes; ++b) {
      if (next_taken < taken && sorted[next_taken] == pair_of(a, b)) {
        ++next_taken;
      } else if (random.below(free_pairs--) < wanted - sorted.size()) {
        sorted.push_back(pair_of(a, b));
      }
    }
  }
}

}  // namespace

Graph ring(std::uint64_t nodes) { return torus(1, nodes); }
Graph path(std::uint64_t nodes) { return grid(1, nodes); }
Graph grid(std::uint64_t rows, std::uint64_t columns) { return lattice(rows, columns, false); }
Graph torus(std::uint64_t rows, std::uint64_t columns) { return lattice(rows, columns, true); }

Graph star(std::uint64_t nodes) {
  const Node count = checked_nodes(nodes);
  return tree_by(count, [](Node /*node*/) { return Node{0}; }).build(count);
}

Graph tree(std::uint64_t nodes) {
  const Node count = checked_nodes(nodes);
  return tree_by(count, [](Node node) { return (node - 1) / 2; }).build(count);
}

Graph complete(std::uint64_t nodes) {
  const Node count = checked_nodes(nodes);
  Builder builder = builder_for(pairs_among(count));
  for (Node a = 0; a < count; ++a) {
    for (Node b = a + 1; b < count; ++b) builder.add({a, b});
  }
  return std::move(builder).build(count);
}

Graph hypercube(std::uint64_t dimensions) {
  const Node count = checked_nodes(std::uint64_t{1} << std::min<std::uint64_t>(dimensions, 63));
  Builder builder = builder_for(dimensions * count / 2);
  for (Node node = 0; node < count; ++node) {
    for (Node bit = 1; bit < count; bit *= 2) {
      if ((node & bit) == 0) builder.add({node, node | bit});
    }
  }
  return std::move(builder).build(count);
}

Graph random_connected(std::uint64_t nodes, std::uint64_t edges, std::uint64_t seed) {
  const Node count = checked_nodes(nodes);
  if (edges > pairs_among(count)) {
    throw UsageError(std::to_string(count) + " nodes have room for only " +
                     std::to_string(pairs_among(count)) + " edges");
  }
  Builder builder = builder_for(edges);
  Random random(seed);
  const std::vector<Node> order = shuffled_nodes(count, random);
  std::vector<Pair> pairs;

  for (Node i = 1; i < count && i <= edges; ++i) pairs.push_back(pair_of(order[i], order[random.below(i)]));
  std::sort(pairs.begin(), pairs.end());
  if (edges <= pairs_among(count) / 2) {
    add_sparse_pairs(pairs, count, edges, random);
  } else {
    add_dense_pairs(pairs, count, edges, random);
  }

  for (const Pair pair : pairs) builder.add({static_cast<Node>(pair >> 32), static_cast<Node>(pair)});
  return std::move(builder).build(count);
}

Graph power_law(std::uint64_t nodes, std::uint64_t links, std::uint64_t seed) {
  const Node count = checked_nodes(nodes);
  if (links == 0 || links >= count) throw UsageError("LINKS must be at least 1 and less than N");
  Builder builder = builder_for(links * count);
  Random random(seed);
  const std::vector<Node> label = shuffled_nodes(count, random);
  std::vector<Node> ends;  // A node appears once for each of its edges, so a uniform draw favours hubs.
  ends.reserve(2 * links * count);
  std::vector<Node> last_chosen_by(count, 0);
  for (Node node = 1; node < count; ++node) {
    const std::size_t earlier_ends = ends.size();
    for (Node made = 0; made < std::min<std::uint64_t>(links, node);) {
      const Node other = node <= links ? made : ends[random.below(earlier_ends)];
      if (std::exchange(last_chosen_by[other], node) == node) continue;
      builder.add({label[node], label[other]}, Way::both, static_cast<double>(random.between(1, 255)));
      ends.push_back(node);
      ends.push_back(other);
      ++made;
    }
  }
  return std::move(builder).build(count);
}

Graph road(std::uint64_t nodes, std::uint64_t seed) {
  constexpr Node highway_spacing = 32;
  constexpr double street_chance = 0.62;
  const Node count = checked_nodes(nodes);
  const auto width = static_cast<Node>(std::ceil(std::sqrt(count)));
  Random random(seed);
  Builder builder;
  DisjointSets districts(count);
  const auto pave = [&](Edge edge, bool highway) {
    const std::uint64_t length = random.between(5, 25);
    districts.join(edge.from, edge.to);
    builder.add(edge, Way::both, static_cast<double>(length * (highway ? 3 : random.between(5, 25))));
  };
  const auto for_each_block_side = [&](auto visit) {
    for (Node node = 1; node < count; ++node) {
      if (node % width > 0) visit(Edge{node - 1, node}, node / width % highway_spacing == 0);
      if (node >= width) visit(Edge{node - width, node}, node % width % highway_spacing == 0);
    }
  };
  for_each_block_side([&](Edge edge, bool highway) {
    if (highway || random.chance(street_chance)) pave(edge, highway);
  });
  // One more street for each district that chance has cut off.
  for_each_block_side([&](Edge edge, bool /*highway*/) {
    if (districts.join(edge.from, edge.to)) pave(edge, false);
  });
  return std::move(builder).build(count);
}

}  // namespace tacet::graph
