#include "tacet/problem/termination/computation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "tacet/graph/detail/large.hpp"

namespace tacet::sim::detection {
namespace {

// Each message uses up one of a budget and carries a share of the rest, so the total is known beforehand.
class Diffusion final : public Computation {
 public:
  Diffusion(const TerminationSetup& setup, const Network& network, MayWake may_wake, Random random)
      : setup_(setup), network_(network), may_wake_(std::move(may_wake)), random_(random) {
    graph::resize_large(budgets_, network.size() + setup.faults.joins);
  }

  std::span<const std::uint64_t> hot_words() const override { return budgets_; }

  std::vector<NodeId> begin() override {
    std::vector<NodeId> sources = draw_distinct(setup_.sources - 1, network_.size() - 1, random_);
    for (NodeId& source : sources) ++source;
    sources.push_back(0);
    const std::uint64_t messages = setup_.messages.value();
    for (const NodeId source : sources) budgets_[source] = messages / sources.size();
    budgets_[0] += messages % sources.size();
    return sources;
  }

  void receive(NodeId node, NodeId /*from*/, std::uint64_t content) override { budgets_[node] += content; }

  void finish(NodeId node, std::vector<Parcel>& parcels) override {
    std::uint64_t budget = std::exchange(budgets_[node], 0);
    if (budget == 0) return;
    const std::span<const NodeId> peers = receivers(node);
    if (peers.empty()) return;
    std::uint64_t count = std::min<std::uint64_t>(budget, setup_.fanout);
    for (budget -= count; count > 0; --count) {
      const std::uint64_t share = count == 1 ? budget : random_.between(0, 2 * budget / count);
      budget -= share;
      const NodeId to = setup_.bypass_links ? any_other(node) : peers[random_.below(peers.size())];
      parcels.push_back({to, share});
    }
  }

  std::string describe(std::uint64_t content) const override { return fmt::format("budget={}", content); }

 private:
  std::span<const NodeId> receivers(NodeId node) {
    const auto peers = network_.neighbours(node);
    if (!may_wake_) return peers;
    waiting_.assign(peers.begin(), peers.end());
    std::erase_if(waiting_, [&](NodeId peer) { return !may_wake_(node, peer); });
    return waiting_;
  }

  NodeId any_other(NodeId node) {
    return static_cast<NodeId>((node + random_.between(1, network_.size() - 1)) % network_.size());
  }

  const TerminationSetup& setup_;
  const Network& network_;
  MayWake may_wake_;
  Random random_;
  std::vector<std::uint64_t> budgets_;
  std::vector<NodeId> waiting_;
};

// A node that has heard of a shorter path tells its neighbours, but for the one that told it.
class ShortestPaths final : public Computation {
 public:
  ShortestPaths(const TerminationSetup& setup, const Network& network, MayWake may_wake)
      : network_(network),
        source_(network.id(0)),
        may_wake_(std::move(may_wake)),
        links_change_(setup.faults != Faults{}),
        nodes_(network.size()) {}

  std::vector<NodeId> begin() override {
    nodes_[source_] = {.distance = 0, .improved = true};
    return {source_};
  }

  void receive(NodeId node, NodeId from, std::uint64_t content) override {
    const auto distance = std::bit_cast<double>(content);
    if (distance < nodes_[node].distance)
      nodes_[node] = {.distance = distance, .via = from, .improved = true};
  }

  void finish(NodeId node, std::vector<Parcel>& parcels) override {
    if (!std::exchange(nodes_[node].improved, false)) return;
    const graph::Graph& graph = network_.graph();
    for (graph::Arc arc = graph.first_arc(node); arc < graph.first_arc(node + 1); ++arc) {
      const NodeId peer = graph.head(arc);
      if (peer == nodes_[node].via || (links_change_ && !network_.linked(node, peer))) continue;
      if (may_wake_ && !may_wake_(node, peer)) continue;
      parcels.push_back({peer, std::bit_cast<std::uint64_t>(nodes_[node].distance + graph.weight(arc))});
    }
  }

  std::string describe(std::uint64_t content) const override {
    return fmt::format("distance={:.10g}", std::bit_cast<double>(content));
  }

  std::optional<double> distance_sum() const override {
    double sum = 0;
    for (const Node& node : nodes_) sum += node.distance == unreached ? 0 : node.distance;
    return sum;
  }

 private:
  static constexpr double unreached = std::numeric_limits<double>::infinity();
  struct Node {
    double distance = unreached;
    NodeId via = no_node;
    bool improved = false;
  };

  const Network& network_;
  NodeId source_;
  MayWake may_wake_;
  bool links_change_;
  std::vector<Node> nodes_;
};

}  // namespace

std::unique_ptr<Computation> make_computation(const TerminationSetup& setup, const Network& network,
                                              MayWake may_wake, Random random) {
  switch (setup.workload) {
    case Workload::diffusion:
      return std::make_unique<Diffusion>(setup, network, std::move(may_wake), random);
    case Workload::sssp:
      return std::make_unique<ShortestPaths>(setup, network, std::move(may_wake));
    case Workload::none:
      break;
  }
  return nullptr;
}

// Floyd's sampling, which takes `count` draws however large the bound.
std::vector<NodeId> draw_distinct(NodeId count, NodeId bound, Random& random) {
  std::vector<bool> taken(bound);
  std::vector<NodeId> drawn;
  drawn.reserve(count);
  for (NodeId top = bound - count; top < bound; ++top) {
    const auto pick = static_cast<NodeId>(random.between(0, top));
    drawn.push_back(taken[pick] ? top : pick);
    taken[drawn.back()] = true;
  }
  random.shuffle(drawn);
  return drawn;
}

}  // namespace tacet::sim::detection
