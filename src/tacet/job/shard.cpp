#include "tacet/job/shard.hpp"

#include <algorithm>
#include <bit>

#include "tacet/graph/detail/large.hpp"

namespace tacet::job {
namespace {

constexpr Node blocks_per_rank = 8;
constexpr std::size_t slice_entries = 100'000;

// A set of nodes that can say how many of its members are below any one, in under two bits for each node.
class RankedSet {
 public:
  explicit RankedSet(Node nodes) : words_(nodes / 64 + 1) {}

  void insert(Node node) { words_[node / 64] |= bit(node); }

  // After the last `insert`. Visits the members in ascending order.
  void index(auto visit) {
    Node count = 0;
    for (Node i = 0; i < words_.size(); ++i) {
      before_word_.push_back(count);
      for (std::uint64_t rest = words_[i]; rest != 0; rest &= rest - 1, ++count)
        visit(i * 64 + std::countr_zero(rest));
    }
  }

  [[nodiscard]] Node members_below(Node node) const {
    return before_word_[node / 64] + std::popcount(words_[node / 64] & (bit(node) - 1));
  }

 private:
  static std::uint64_t bit(Node node) { return std::uint64_t{1} << (node % 64); }

  std::vector<std::uint64_t> words_;
  std::vector<Node> before_word_;
};

// Denser graphs have short paths and no regions to find.
bool is_sparse_and_scattered(const graph::Graph& graph, const Partition& partition) {
  constexpr std::uint64_t highest_mean_degree = 10;
  constexpr Node sample_size = 1000;
  if (graph.arc_count() > highest_mean_degree * graph.node_count()) return false;
  std::uint64_t arcs = 0;
  std::uint64_t crossing = 0;
  for (Node node = 0; node < graph.node_count(); node += graph.node_count() / sample_size + 1) {
    for (const Node neighbour : graph.neighbours(node)) {
      ++arcs;
      if (partition.place_of(neighbour).owner != partition.place_of(node).owner) ++crossing;
    }
  }
  return crossing > arcs / 10;
}

}  // namespace

Partition::Partition(Node nodes, Rank ranks)
    : nodes_(nodes), ranks_(ranks), block_size_(nodes / (ranks_ * blocks_per_rank) + 1) {}

Place Partition::place_of(Node node) const {
  const Node block = node / block_size_;
  return {static_cast<Rank>(block % ranks_), block / ranks_ * block_size_ + node % block_size_};
}

Node Partition::node_at(Place place) const {
  return (place.index / block_size_ * ranks_ + place.owner) * block_size_ + place.index % block_size_;
}

std::vector<Node> order_by_region(const graph::Graph& graph, const Partition& partition) {
  if (!is_sparse_and_scattered(graph, partition)) return {};
  // Each block is a breadth-first ball around the first node that is still free.
  std::vector<Node> order;
  std::vector<bool> taken(graph.node_count());
  const auto take = [&](Node node) {
    taken[node] = true;
    order.push_back(node);
  };
  for (Node centre = 0; centre < graph.node_count(); ++centre) {
    if (taken[centre]) continue;
    std::size_t next = order.size();
    for (take(centre); next < order.size() && order.size() % partition.block_size() != 0; ++next) {
      for (const Node neighbour : graph.neighbours(order[next])) {
        if (!taken[neighbour] && order.size() % partition.block_size() != 0) take(neighbour);
      }
    }
  }
  return order;
}

Slice slice_at(const graph::Graph& graph, const Partition& partition, Node first) {
  const Node block_end =
      std::min(graph.node_count(), (first / partition.block_size() + 1) * partition.block_size());
  Slice slice;
  for (Node node = first; node < block_end && slice.degrees.size() + slice.heads.size() < slice_entries;
       ++node) {
    slice.degrees.push_back(graph.degree(node));
    slice.heads.insert(slice.heads.end(), graph.neighbours(node).begin(), graph.neighbours(node).end());
    slice.weights.insert(slice.weights.end(), graph.weights(node).begin(), graph.weights(node).end());
  }
  return slice;
}

void Shard::append(const Slice& slice) {
  graph::reserve_large(first_arc, first_arc.size() + slice.degrees.size());
  graph::reserve_large(heads, heads.size() + slice.heads.size());
  graph::reserve_large(weights, weights.size() + slice.weights.size());
  for (const Node degree : slice.degrees) first_arc.push_back(first_arc.back() + degree);
  heads.insert(heads.end(), slice.heads.begin(), slice.heads.end());
  weights.insert(weights.end(), slice.weights.begin(), slice.weights.end());
}

void Shard::renumber(const Partition& partition, Rank rank) {
  RankedSet used(partition.nodes());
  for (const Node head : heads) used.insert(head);
  std::vector<Node> new_number;
  used.index([&](Node node) {
    const Place place = partition.place_of(node);
    new_number.push_back(place.owner == rank ? place.index : own_count() + static_cast<Node>(ghosts.size()));
    if (place.owner != rank) ghosts.push_back(place);
  });
  for (Node& head : heads) head = new_number[used.members_below(head)];
}

}  // namespace tacet::job
