#pragma once

#include <cstdint>
#include <vector>

#include "tacet/graph/detail/large.hpp"
#include "tacet/graph/graph.hpp"

namespace tacet::graph {

struct Edge {
  Node from;
  Node to;
};

enum class Way : std::uint8_t { one, both };

// Collects edges in any order. Self-loops are dropped; parallel edges merge and keep the lowest weight.
class Builder {
 public:
  // The graph is directed if any edge goes one way, and weighted if any edge has a weight other than 1.
  void add(Edge edge, Way way = Way::both, double weight = 1.0) {
    if (edge.from == edge.to) return;
    List& list = way == Way::one ? one_way_ : two_way_;
    if (weight != 1.0) {
      reserve_large(list.weights, list.edges.size() + 1);
      list.weights.resize(list.edges.size(), 1.0);
      list.weights.push_back(weight);
    }
    reserve_large(list.edges, list.edges.size() + 1);
    list.edges.push_back(edge);
  }

  void expect_two_way(std::size_t edges) { reserve_large(two_way_.edges, edges); }

  [[nodiscard]] std::uint64_t size() const { return one_way_.edges.size() + two_way_.edges.size(); }

  // Makes every edge so far weigh 1.
  void drop_weights();

  [[nodiscard]] Graph build(Node node_count, Names names = {}) &&;

 private:
  struct List {
    std::vector<Edge> edges;
    std::vector<double> weights;  // Edges past its end weigh 1.
  };

  void for_each_arc(auto visit) const;
  void place_arcs(Graph& graph, Node node_count) const;
  static void merge_parallel_arcs(Graph& graph);

  List one_way_;
  List two_way_;
};

// Two-way edges without weights between nodes 0 to `node_count` - 1.
[[nodiscard]] Graph from_edges(Node node_count, const std::vector<Edge>& edges);

}  // namespace tacet::graph
