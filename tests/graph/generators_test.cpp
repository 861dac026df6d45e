#include "tacet/graph/generators.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "graph/support.hpp"
#include "tacet/base/detail/random.hpp"
#include "tacet/graph/builder.hpp"
#include "tacet/graph/shape.hpp"

namespace tacet::graph {
namespace {

TEST(Generators, HaveTheirKnownShapes) {
  struct Shape {
    const char* description;
    Node nodes;
    std::uint64_t edges;
    Node eccentricity;
  };
  for (const Shape shape : {Shape{"ring:1", 1, 0, 0},
                            {"ring:2", 2, 1, 1},
                            {"ring:9", 9, 9, 4},
                            {"path:5", 5, 4, 4},
                            {"star:6", 6, 5, 1},
                            {"complete:7", 7, 21, 1},
                            {"tree:15", 15, 14, 3},
                            {"grid:3x4", 12, 17, 5},
                            {"torus:4x5", 20, 40, 4},
                            {"torus:2x2", 4, 4, 2},
                            {"hypercube:0", 1, 0, 0},
                            {"hypercube:4", 16, 32, 4}}) {
    SCOPED_TRACE(shape.description);
    const Graph graph = load(shape.description).graph;
    EXPECT_EQ(graph.node_count(), shape.nodes);
    EXPECT_EQ(graph.edge_count(), shape.edges);
    EXPECT_EQ(eccentricity(graph, 0), shape.eccentricity);
    EXPECT_EQ(component_count(graph), 1U);
  }
}

TEST(Generators, RandomGraphsHaveExactlyTheEdgesAskedFor) {
  constexpr Node nodes = 12;
  for (Node edges = 0; edges <= nodes * (nodes - 1) / 2; ++edges) {
    const Graph graph = random_connected(nodes, edges, edges);
    EXPECT_EQ(graph.edge_count(), edges);
    EXPECT_EQ(component_count(graph), edges < nodes ? nodes - edges : 1);
    EXPECT_EQ(is_complete(graph), edges == 66);
  }
}

TEST(Generators, TheSeedAloneDecidesARandomGraph) {
  for (const char* description : {"random:30:60", "power-law:30:2", "road:30"}) {
    EXPECT_EQ(picture(*generate(description, 5)), picture(*generate(description, 5)));
    EXPECT_NE(picture(*generate(description, 5)), picture(*generate(description, 6)));
  }
}

TEST(Generators, PowerLawHasHubsAndRoadHasDistance) {
  const Graph social = power_law(10'000, 3, 1);
  const Graph map = road(10'001, 1);
  Node hub = 0;
  for (Node node = 0; node < social.node_count(); ++node) hub = std::max(hub, social.degree(node));
  EXPECT_GT(hub, 150U);
  EXPECT_EQ(social.edge_count(), 3 * 10'000U - 6);
  EXPECT_GT(eccentricity(map, 0), 190U);
  EXPECT_EQ(component_count(social) + component_count(map), 2U);
}

TEST(Generators, RefuseImpossibleSizes) {
  for (const char* description :
       {"ring:0", "ring:", "ring:-3", "ring:2.5", "ring:1000000000000", "ring:99999999999999999999999",
        "grid:3", "grid:4294967296x4294967296", "grid:20000x20000", "complete:100000", "hypercube:64",
        "random:4:7", "power-law:3:3", "rign:5"}) {
    EXPECT_THROW(static_cast<void>(load(description)), UsageError) << description;
  }
}

TEST(Builder, DropsLoopsAndKeepsTheLightestOfParallelEdges) {
  Builder builder;
  builder.add({2, 0});
  builder.add({0, 1}, Way::both, 7);
  builder.add({1, 1}, Way::both, 9);
  builder.add({1, 0}, Way::both, 3);
  builder.add({1, 2});
  EXPECT_EQ(picture(std::move(builder).build(4)), "0 1 2 3 | 0-1:3 0-2:1 1-2:1");
}

TEST(Shape, ComponentsAgreeWithASearchFromEachNode) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    constexpr Node nodes = 20;
    Random random(seed);
    std::vector<Edge> edges(random.below(30));
    for (Edge& edge : edges)
      edge = {static_cast<Node>(random.below(nodes)), static_cast<Node>(random.below(nodes))};
    const Graph graph = from_edges(nodes, edges);
    Node count = 0;
    Node largest = 0;
    for (Node node = 0; node < nodes; ++node) {
      const std::vector<Node> hops = hops_from(graph, node);
      count += std::count(hops.begin(), hops.begin() + node, unreachable) == node ? 1 : 0;
      largest = std::max<Node>(largest, nodes - std::count(hops.begin(), hops.end(), unreachable));
    }
    EXPECT_EQ(component_count(graph), count);
    EXPECT_EQ(largest_component(graph).node_count(), largest);
  }
}

TEST(Shape, TheLargestComponentKeepsNamesAndWeights) {
  EXPECT_EQ(picture(largest_component(parse("a b 1\nc d 2\nd e 3\n", "in").graph)), "c d e | c-d:2 d-e:3");
}

}  // namespace
}  // namespace tacet::graph
