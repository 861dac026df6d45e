#pragma once

#include <cstdint>
#include <vector>

#include "tacet/base/fields.hpp"
#include "tacet/graph/graph.hpp"
#include "tacet/transport/transport.hpp"

namespace tacet::job {

using graph::Arc;
using graph::Node;

// A node as its owner knows it.
struct Place {
  Rank owner;
  Node index;
};

// Who owns which node: blocks of consecutive nodes are dealt to the ranks in turn. Files tend to number
// neighbours alike, so large blocks keep most arcs within a rank, while several blocks for each rank spread
// the search's front over all of them.
class Partition {
 public:
  Partition() = default;
  Partition(Node nodes, Rank ranks);

  [[nodiscard]] Node nodes() const { return nodes_; }
  [[nodiscard]] Node block_size() const { return block_size_; }
  [[nodiscard]] Place place_of(Node node) const;
  [[nodiscard]] Node node_at(Place place) const;

 private:
  Node nodes_ = 0;
  Node ranks_ = 1;
  Node block_size_ = 1;
};

// A map whose numbering ignores its geography would send an offer at nearly every step of a long path, and
// the ranks would run ahead on poor labels. For such a graph, the nodes in an order that makes each block a
// compact region; for any other, nothing.
[[nodiscard]] std::vector<Node> order_by_region(const graph::Graph& graph, const Partition& partition);

// Consecutive nodes of one block, on their way to their owner.
struct Slice {
  std::vector<Node> degrees;
  std::vector<Node> heads;
  std::vector<double> weights;  // Empty in a graph without weights.
  TACET_FIELDS(degrees, heads, weights);
};

// The slice that begins at `first`: the rest of its block, or about a megabyte of it.
[[nodiscard]] Slice slice_at(const graph::Graph& graph, const Partition& partition, Node first);

// One rank's part of a graph: its own nodes, numbered from 0, and then a ghost for each node of another rank
// to which they have an arc.
struct Shard {
  std::vector<Arc> first_arc{0};
  std::vector<Node> heads;
  std::vector<double> weights;
  std::vector<Place> ghosts;

  [[nodiscard]] Node own_count() const { return static_cast<Node>(first_arc.size() - 1); }

  void append(const Slice& slice);
  // After the last slice: turns the heads from the whole graph's numbers into this shard's.
  void renumber(const Partition& partition, Rank rank);
};

}  // namespace tacet::job
