#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tacet/graph/detail/names.hpp"

namespace tacet::graph {

// Larger graphs are refused. Twice `max_edges` still fits an `Arc`.
inline constexpr std::uint64_t max_nodes = 100'000'000;
inline constexpr std::uint64_t max_edges = 1'000'000'000;

// One direction of an edge, numbered so that each node's arcs are consecutive.
using Arc = std::uint32_t;

// An immutable simple graph in compressed sparse rows: 4 bytes a node and 4 an arc, plus 8 an arc if it has
// weights. A `Builder` makes one.
class Graph {
 public:
  [[nodiscard]] Node node_count() const { return static_cast<Node>(first_arc_.size() - 1); }
  [[nodiscard]] Arc arc_count() const { return first_arc_.back(); }

  // A two-way edge is two arcs. In a directed graph each arc counts as an edge.
  [[nodiscard]] std::uint64_t edge_count() const { return directed_ ? arc_count() : arc_count() / 2; }

  [[nodiscard]] bool directed() const { return directed_; }
  [[nodiscard]] bool weighted() const { return !weights_.empty(); }

  // The arc to `neighbours(node)[0]`, for arrays with an entry for each arc. `node` may be `node_count()`.
  [[nodiscard]] Arc first_arc(Node node) const { return first_arc_[node]; }
  [[nodiscard]] std::span<const Arc> first_arcs() const { return first_arc_; }
  [[nodiscard]] Node degree(Node node) const { return first_arc_[node + 1] - first_arc_[node]; }
  [[nodiscard]] Node head(Arc arc) const { return heads_[arc]; }

  // In ascending order, without repeats, and never `node` itself.
  [[nodiscard]] std::span<const Node> neighbours(Node node) const {
    return std::span(heads_).subspan(first_arc(node), degree(node));
  }

  // 1 in a graph without weights.
  [[nodiscard]] double weight(Arc arc) const { return weighted() ? weights_[arc] : 1.0; }

  // Runs beside `neighbours(node)`. Empty in a graph without weights.
  [[nodiscard]] std::span<const double> weights(Node node) const {
    return weighted() ? std::span(weights_).subspan(first_arc(node), degree(node))
                      : std::span<const double>();
  }

  [[nodiscard]] const Names& names() const { return names_; }
  [[nodiscard]] std::string name(Node node) const { return names_.of(node); }
  [[nodiscard]] std::optional<Node> find(std::string_view name) const {
    return names_.find(name, node_count());
  }

  void drop_weights() { weights_ = std::vector<double>(); }

 private:
  friend class Builder;

  std::vector<Arc> first_arc_{0};
  std::vector<Node> heads_;
  std::vector<double> weights_;
  Names names_;
  bool directed_ = false;
};

}  // namespace tacet::graph
