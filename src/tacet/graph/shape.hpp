#pragma once

#include <limits>
#include <vector>

#include "tacet/graph/graph.hpp"

namespace tacet::graph {

inline constexpr Node unreachable = std::numeric_limits<Node>::max();

// The fewest arcs on a path from `source` to each node, or `unreachable`.
[[nodiscard]] std::vector<Node> hops_from(const Graph& graph, Node source);

// Hops from `source` to the farthest node that it reaches.
[[nodiscard]] Node eccentricity(const Graph& graph, Node source);

// Components ignore the direction of edges.
struct Components {
  Node count = 0;
  Node largest_size = 0;
};

[[nodiscard]] Components components(const Graph& graph);
[[nodiscard]] inline Node component_count(const Graph& graph) { return components(graph).count; }

// Keeps the nodes' order, names and weights. Of equally large components, the first is taken.
[[nodiscard]] Graph largest_component(Graph graph);

// The graph on `nodes`, in that order. They must be whole components.
[[nodiscard]] Graph subgraph(const Graph& graph, const std::vector<Node>& nodes);

[[nodiscard]] bool is_complete(const Graph& graph);

}  // namespace tacet::graph
