#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "tacet/base/detail/random.hpp"
#include "tacet/graph/graph.hpp"
#include "tacet/machine/detail/types.hpp"

namespace tacet::sim {

// The hops between every two nodes of a graph.
class Routes {
 public:
  // Throws UsageError for a graph whose table would be too large.
  explicit Routes(const graph::Graph& graph);
  // Whether the graph is small enough.
  static bool fit(const graph::Graph& graph);
  NodeId hops(NodeId from, NodeId to) const { return hops_[(from * nodes_) + to]; }

 private:
  std::size_t nodes_;
  std::vector<std::uint16_t> hops_;
};

// The links of one trial, between nodes known by their ids. It shares the graph with other trials, and keeps
// only what differs: shuffled ids, and the neighbours of nodes whose links have changed.
class Network {
 public:
  Network(const graph::Graph& graph, bool random_ids, Random random);
  // Without a graph, which leaves nothing to ask but sizes and positions.
  explicit Network(NodeId nodes) : graph_(nullptr), size_(nodes) {}
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;

  // Counts those that have joined or gone.
  NodeId size() const { return size_; }
  // The links at the start, by id.
  const graph::Graph& graph() const { return *graph_; }
  // Where the node with this id is in the user's graph, and the reverse.
  NodeId position(NodeId id) const { return id < positions_.size() ? positions_[id] : id; }
  NodeId id(NodeId position) const { return position < ids_.size() ? ids_[position] : position; }

  // Sorted.
  std::span<const NodeId> neighbours(NodeId node) const {
    return changed_.empty() ? graph_->neighbours(node) : changed_neighbours(node);
  }
  bool linked(NodeId a, NodeId b) const;

  NodeId add_node();
  // Changes only the neighbours of `node`.
  void set_link(NodeId node, NodeId peer, bool up);

  // The nodes that `start` reaches, nearest first, by links that are not barred: `barred` is a link, or
  // (node, node) for all the links of a node.
  std::vector<NodeId> reach(NodeId start, std::pair<NodeId, NodeId> barred = {no_node, no_node}) const;

 private:
  void shuffle(Random random);
  std::span<const NodeId> changed_neighbours(NodeId node) const;

  const graph::Graph* graph_;
  NodeId size_;
  std::map<NodeId, std::vector<NodeId>> changed_;
  std::optional<graph::Graph> shuffled_;
  std::vector<NodeId> ids_;
  std::vector<NodeId> positions_;
};

}  // namespace tacet::sim
