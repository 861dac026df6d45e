#include "tacet/sim/network.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "tacet/base/error.hpp"
#include "tacet/graph/builder.hpp"
#include "tacet/graph/shape.hpp"

namespace tacet::sim {

namespace {

constexpr std::uint64_t most_nodes = 20'000;
constexpr std::uint64_t most_steps = 4'000'000'000;

}  // namespace

bool Routes::fit(const graph::Graph& graph) {
  return graph.node_count() <= most_nodes &&
         std::uint64_t{graph.node_count()} * graph.edge_count() <= most_steps;
}

Routes::Routes(const graph::Graph& graph) : nodes_(graph.node_count()) {
  if (!fit(graph)) {
    throw UsageError(fmt::format("routing takes at most {} nodes, and nodes times edges up to {}", most_nodes,
                                 most_steps));
  }
  hops_.reserve(nodes_ * nodes_);
  for (NodeId from = 0; from < nodes_; ++from) {
    const std::vector<NodeId> row = graph::hops_from(graph, from);
    hops_.insert(hops_.end(), row.begin(), row.end());
  }
}

Network::Network(const graph::Graph& graph, bool random_ids, Random random)
    : graph_(&graph), size_(graph.node_count()) {
  if (random_ids) shuffle(random);
}

void Network::shuffle(Random random) {
  const graph::Graph& graph = *graph_;
  ids_.resize(size_);
  std::iota(ids_.begin(), ids_.end(), 0);
  random.shuffle(ids_);
  positions_.resize(size_);
  graph::Builder builder;
  for (NodeId node = 0; node < size_; ++node) {
    positions_[ids_[node]] = node;
    for (graph::Arc arc = graph.first_arc(node); arc < graph.first_arc(node + 1); ++arc) {
      if (node < graph.head(arc))
        builder.add({ids_[node], ids_[graph.head(arc)]}, graph::Way::both, graph.weight(arc));
    }
  }
  graph_ = &shuffled_.emplace(std::move(builder).build(size_));
}

bool Network::linked(NodeId a, NodeId b) const {
  const auto peers = neighbours(a);
  return std::binary_search(peers.begin(), peers.end(), b);
}

std::span<const NodeId> Network::changed_neighbours(NodeId node) const {
  const auto found = changed_.find(node);
  return found == changed_.end() ? graph_->neighbours(node) : found->second;
}

NodeId Network::add_node() {
  changed_[size_] = {};
  return size_++;
}

void Network::set_link(NodeId node, NodeId peer, bool up) {
  const auto before = neighbours(node);
  std::vector<NodeId>& peers = changed_.try_emplace(node, before.begin(), before.end()).first->second;
  std::erase(peers, peer);
  if (up) peers.insert(std::ranges::lower_bound(peers, peer), peer);
}

std::vector<NodeId> Network::reach(NodeId start, std::pair<NodeId, NodeId> barred) const {
  std::vector<bool> seen(size_);
  std::vector<NodeId> reached{start};
  seen[start] = true;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const NodeId node = reached[next];
    for (const NodeId peer : neighbours(node)) {
      const bool open = barred != std::pair(node, peer) && barred != std::pair(peer, node) &&
                        barred != std::pair(peer, peer);
      if (!open || seen[peer]) continue;
      seen[peer] = true;
      reached.push_back(peer);
    }
  }
  return reached;
}

}  // namespace tacet::sim
