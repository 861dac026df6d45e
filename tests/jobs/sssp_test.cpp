#include "tacet/job/sssp.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "tacet/base/detail/random.hpp"
#include "tacet/base/error.hpp"
#include "tacet/graph/builder.hpp"
#include "tacet/graph/generators.hpp"
#include "tacet/graph/shape.hpp"
#include "tacet/job/shard.hpp"
#include "tacet/transport/threads.hpp"

namespace tacet::job {
namespace {

SsspResult solve(const graph::Graph& graph, graph::Node source, Rank ranks, const JobOptions& options = {}) {
  SsspResult result;
  run_threads(ranks, [&](Transport& transport) {
    if (transport.rank() == 0) {
      result = sssp(transport, {&graph, source, true}, options);
    } else {
      static_cast<void>(sssp(transport, {}, options));
    }
  });
  return result;
}

std::vector<double> bellman_ford(const graph::Graph& graph, graph::Node source) {
  std::vector<double> best(graph.node_count(), INFINITY);
  best[source] = 0;
  for (bool changed = true; std::exchange(changed, false);) {
    for (graph::Node node = 0; node < graph.node_count(); ++node) {
      for (graph::Arc arc = graph.first_arc(node); arc < graph.first_arc(node + 1); ++arc) {
        if (best[node] + graph.weight(arc) >= best[graph.head(arc)]) continue;
        best[graph.head(arc)] = best[node] + graph.weight(arc);
        changed = true;
      }
    }
  }
  return best;
}

// Weights that are all 1, small and often zero, or spread over hundreds of orders of magnitude.
graph::Graph awkward_graph(Random& random) {
  const auto nodes = static_cast<graph::Node>(random.between(1, 150));
  const std::uint64_t kind = random.below(4);
  graph::Builder builder;
  for (std::uint64_t left = random.below(4 * nodes); left > 0; --left) {
    const double weight = kind == 0   ? 1
                          : kind == 1 ? static_cast<double>(random.below(3))
                                      : std::pow(10, (random.fraction() - 0.5) * (kind == 2 ? 4 : 560));
    builder.add(
        {static_cast<graph::Node>(random.below(nodes)), static_cast<graph::Node>(random.below(nodes))},
        random.chance(0.5) ? graph::Way::one : graph::Way::both, weight);
  }
  return std::move(builder).build(nodes);
}

TEST(Sssp, FindsEveryDistanceWithEveryDetector) {
  const std::vector<std::string> detectors = detector_names();
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const graph::Graph graph = awkward_graph(random);
    const auto source = static_cast<graph::Node>(random.below(graph.node_count()));
    const SsspResult result =
        solve(graph, source, static_cast<Rank>(random.between(1, 7)), {detectors[seed % detectors.size()]});
    const std::vector<double> expected = bellman_ford(graph, source);
    ASSERT_EQ(result.distances, expected) << "seed " << seed;
    EXPECT_EQ(result.reached, graph.node_count() - std::count(expected.begin(), expected.end(), INFINITY));
  }
}

TEST(Sssp, AGraphInManySlicesArrivesWhole) {
  const graph::Graph star = graph::star(300'000);
  const SsspResult result = solve(star, 1, 2);
  EXPECT_EQ(result.distance_sum, 1 + 2 * (300'000 - 2));
  EXPECT_EQ(result.farthest, 2);
}

TEST(Sssp, OneRankVisitsARoadMapAboutOnce) {
  const graph::Graph map = graph::road(40'000, 1);
  EXPECT_LT(solve(map, 0, 1).visits, 41'000U);
}

TEST(Sssp, AShuffledMapIsDealtByRegion) {
  const graph::Graph map = graph::road(40'000, 1);
  const Partition partition(map.node_count(), 2);
  EXPECT_TRUE(order_by_region(map, partition).empty());

  std::vector<Node> order(map.node_count());
  std::iota(order.begin(), order.end(), Node{0});
  Random(1).shuffle(order);
  const graph::Graph shuffled = graph::subgraph(map, order);
  order = order_by_region(shuffled, partition);
  ASSERT_EQ(order.size(), map.node_count());
  EXPECT_TRUE(order_by_region(graph::subgraph(shuffled, order), partition).empty());
}

// A short detour beside each long arc makes a search in the wrong order visit the far end again and again.
// The many heavy edges elsewhere make the buckets far too wide to help.
TEST(Sssp, APoorBucketWidthCostsAtMostASecondVisit) {
  constexpr graph::Node chain = 300;
  constexpr graph::Node nodes = 100'000;
  graph::Builder builder;
  for (graph::Node node = 1; node < chain; ++node) {
    builder.add({node + 1, node}, graph::Way::one, 0.001);
    builder.add({0, node + 1}, graph::Way::one, chain - node);
  }
  for (graph::Node node = chain + 1; node + 1 < nodes; ++node)
    builder.add({node, node + 1}, graph::Way::one, 1e6);
  const SsspResult result = solve(std::move(builder).build(nodes), 0, 1);
  EXPECT_EQ(result.reached, chain + 1);
  EXPECT_LE(result.visits, 2 * result.reached);
}

TEST(Sssp, ASourceOutsideTheGraphEndsEveryRank) { EXPECT_THROW(solve(graph::ring(3), 3, 3), UsageError); }

}  // namespace
}  // namespace tacet::job
