#include "tacet/graph/builder.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "tacet/base/error.hpp"

namespace tacet::graph {
namespace {

// Both of these sort one node's arcs and remove repeats in place, and return how many are left.
std::size_t tidy_row(std::span<Node> heads) {
  std::sort(heads.begin(), heads.end());
  return static_cast<std::size_t>(std::unique(heads.begin(), heads.end()) - heads.begin());
}

std::size_t tidy_row(std::span<Node> heads, std::span<double> weights,
                     std::vector<std::pair<Node, double>>& scratch) {
  scratch.clear();
  for (std::size_t i = 0; i < heads.size(); ++i) scratch.emplace_back(heads[i], weights[i]);
  std::sort(scratch.begin(), scratch.end());
  std::size_t kept = 0;
  for (const auto& [head, weight] : scratch) {
    if (kept > 0 && heads[kept - 1] == head) continue;
    heads[kept] = head;
    weights[kept++] = weight;
  }
  return kept;
}

template <class T>
void move_down(std::vector<T>& values, std::size_t from, std::size_t to, std::size_t count) {
  if (from == to) return;
  for (std::size_t i = 0; i < count; ++i) values[to + i] = values[from + i];
}

}  // namespace

void Builder::drop_weights() {
  one_way_.weights.clear();
  two_way_.weights.clear();
}

void Builder::for_each_arc(auto visit) const {
  for (const List* list : {&one_way_, &two_way_}) {
    for (std::size_t i = 0; i < list->edges.size(); ++i) {
      const auto [from, to] = list->edges[i];
      const double weight = i < list->weights.size() ? list->weights[i] : 1.0;
      visit(from, to, weight);
      if (list == &two_way_) visit(to, from, weight);
    }
  }
}

// A counting sort by tail. Entry n + 1 serves as node n's cursor, and so ends as node n + 1's first arc.
void Builder::place_arcs(Graph& graph, Node node_count) const {
  std::vector<Arc>& first = graph.first_arc_;
  resize_large(first, std::size_t{node_count} + 2);
  for_each_arc([&](Node from, Node to, double /*weight*/) {
    ensure(from < node_count && to < node_count, "an edge names a node outside the graph");
    ++first[from + 2];
  });
  std::partial_sum(first.begin(), first.end(), first.begin());

  const bool weighted = !one_way_.weights.empty() || !two_way_.weights.empty();
  resize_large(graph.heads_, first.back());
  if (weighted) resize_large(graph.weights_, first.back());
  for_each_arc([&](Node from, Node to, double weight) {
    const Arc arc = first[from + 1]++;
    graph.heads_[arc] = to;
    if (weighted) graph.weights_[arc] = weight;
  });
  first.pop_back();
}

void Builder::merge_parallel_arcs(Graph& graph) {
  std::vector<std::pair<Node, double>> scratch;
  Arc total = 0;
  for (Node node = 0; node < graph.node_count(); ++node) {
    const Arc first = graph.first_arc(node);
    const auto heads = std::span(graph.heads_).subspan(first, graph.degree(node));
    std::size_t kept = heads.size();
    if (std::adjacent_find(heads.begin(), heads.end(), std::greater_equal()) != heads.end()) {
      kept = graph.weighted() ? tidy_row(heads, std::span(graph.weights_).subspan(first, kept), scratch)
                              : tidy_row(heads);
    }
    move_down(graph.heads_, first, total, kept);
    if (graph.weighted()) move_down(graph.weights_, first, total, kept);
    graph.first_arc_[node] = total;
    total += static_cast<Arc>(kept);
  }
  graph.first_arc_.back() = total;

  const bool worth_a_copy = total < graph.heads_.size() / 8 * 7;
  graph.heads_.resize(total);
  if (graph.weighted()) graph.weights_.resize(total);
  if (worth_a_copy) {
    graph.heads_.shrink_to_fit();
    graph.weights_.shrink_to_fit();
  }
}

Graph Builder::build(Node node_count, Names names) && {
  ensure(node_count <= max_nodes && size() <= max_edges, "the graph is past the size limits");
  Graph graph;
  graph.directed_ = !one_way_.edges.empty();
  graph.names_ = std::move(names);
  place_arcs(graph, node_count);
  *this = Builder();
  merge_parallel_arcs(graph);
  return graph;
}

Graph from_edges(Node node_count, const std::vector<Edge>& edges) {
  Builder builder;
  for (const Edge edge : edges) builder.add(edge);
  return std::move(builder).build(node_count);
}

}  // namespace tacet::graph
