#include "tacet/graph/shape.hpp"

#include <algorithm>
#include <utility>

#include "tacet/graph/builder.hpp"
#include "tacet/graph/disjoint_sets.hpp"

namespace tacet::graph {
namespace {

// For each node, the lowest node of its component.
std::vector<Node> component_roots(const Graph& graph) {
  DisjointSets sets(graph.node_count());
  for (Node node = 0; node < graph.node_count(); ++node) {
    for (const Node neighbour : graph.neighbours(node)) {
      if (neighbour > node && !graph.directed()) break;  // The edge comes up again from its other end.
      sets.join(node, neighbour);
    }
  }
  return std::move(sets).roots();
}

std::vector<Node> sizes_by_root(const std::vector<Node>& roots) {
  std::vector<Node> sizes(roots.size());
  for (const Node root : roots) ++sizes[root];
  return sizes;
}

}  // namespace

Graph subgraph(const Graph& graph, const std::vector<Node>& nodes) {
  std::vector<Node> position(graph.node_count());
  for (Node i = 0; i < nodes.size(); ++i) position[nodes[i]] = i;
  Builder builder;
  const Way way = graph.directed() ? Way::one : Way::both;
  for (const Node node : nodes) {
    for (Arc arc = graph.first_arc(node); arc < graph.first_arc(node + 1); ++arc) {
      if (way == Way::both && graph.head(arc) < node) continue;
      builder.add({position[node], position[graph.head(arc)]}, way, graph.weight(arc));
    }
  }
  return std::move(builder).build(static_cast<Node>(nodes.size()), graph.names().select(nodes));
}

std::vector<Node> hops_from(const Graph& graph, Node source) {
  std::vector<Node> hops(graph.node_count(), unreachable);
  std::vector<Node> queue{source};
  hops.at(source) = 0;
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const Node node = queue[next];
    for (const Node neighbour : graph.neighbours(node)) {
      if (hops[neighbour] != unreachable) continue;
      hops[neighbour] = hops[node] + 1;
      queue.push_back(neighbour);
    }
  }
  return hops;
}

Node eccentricity(const Graph& graph, Node source) {
  Node farthest = 0;
  for (const Node hops : hops_from(graph, source)) {
    if (hops != unreachable) farthest = std::max(farthest, hops);
  }
  return farthest;
}

Components components(const Graph& graph) {
  Components found;
  for (const Node size : sizes_by_root(component_roots(graph))) {
    if (size > 0) ++found.count;
    found.largest_size = std::max(found.largest_size, size);
  }
  return found;
}

Graph largest_component(Graph graph) {
  const std::vector<Node> roots = component_roots(graph);
  const std::vector<Node> sizes = sizes_by_root(roots);
  const auto largest = std::max_element(sizes.begin(), sizes.end());
  if (largest == sizes.end() || *largest == graph.node_count()) return graph;

  std::vector<Node> component;
  for (Node node = 0; node < graph.node_count(); ++node) {
    if (roots[node] == largest - sizes.begin()) component.push_back(node);
  }
  return subgraph(graph, component);
}

bool is_complete(const Graph& graph) {
  const std::uint64_t nodes = graph.node_count();
  return graph.arc_count() == nodes * (nodes - 1);
}

}  // namespace tacet::graph
