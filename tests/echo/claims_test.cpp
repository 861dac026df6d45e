// What Mattern's paper claims of costs, on the simulator.

#include <gtest/gtest.h>

#include <cmath>

#include "sim/termination_support.hpp"
#include "tacet/graph/shape.hpp"

namespace tacet::sim {
namespace {

std::vector<graph::Graph> assorted_graphs() {
  std::vector<graph::Graph> graphs;
  for (const char* name :
       {"path:2", "ring:3", "path:9", "star:70", "complete:40", "torus:5x6", "hypercube:4"})
    graphs.push_back(*graph::generate(name, 1));
  for (std::uint64_t seed = 0; seed < 10; ++seed)
    graphs.push_back(graph::random_connected(20, 19 + (6 * seed), seed));
  return graphs;
}

TerminationResult sound_runs(const char* name, const graph::Graph& graph, const TerminationSetup& setup,
                             std::uint64_t trials) {
  TerminationResult result =
      simulate_termination(detector(name), graph, setup, {.count = trials, .threads = 1});
  EXPECT_EQ(first_failure(result), "") << name;
  return result;
}

TEST(MatternsClaims, OneWaveTakesTwoMessagesForEachLinkAndTwiceTheEccentricityPlusOne) {
  for (const char* name :
       {"echo-time", "echo-priority", "echo-time-ask", "echo-time-wake-up", "echo-time-backoff",
        "echo-flag-free", "echo-synchronous", "echo-tree-election", "echo-link-counters", "echo-dynamic",
        "echo-census", "echo-snapshot", "echo-deadlock"}) {
    for (const graph::Graph& graph : assorted_graphs()) {
      for (const NodeId initiator : {NodeId{0}, graph.node_count() / 2}) {
        const auto result = sound_runs(name, graph, {.workload = Workload::none, .start_at = {initiator}}, 1);
        const double eccentricity = graph::eccentricity(graph, initiator);
        EXPECT_EQ(result.control_messages.mean(), 2.0 * graph.edge_count()) << name;
        EXPECT_GE(result.detection_delay.mean(), 2 * eccentricity) << name;
        EXPECT_LE(result.detection_delay.mean(), (2 * eccentricity) + 1) << name;
      }
    }
  }
}

TEST(MatternsClaims, ATriangleTakesOneStepMoreThanTwiceItsDiameter) {
  EXPECT_EQ(sound_runs("echo-time", graph::ring(3), {.workload = Workload::none}, 1).detection_delay.mean(),
            3);
}

TEST(MatternsClaims, TheVerdictFollowsTheWinnersTree) {
  const auto result =
      sound_runs("echo-time", graph::torus(6, 6), {.initiators = 9, .delay = Delay::exponential(1)}, 20);
  EXPECT_EQ(result.announcements.min(), 35);
  EXPECT_EQ(result.announcements.max(), 35);
}

TEST(MatternsClaims, LinkCountersBoundTheMessagesThatSlowLinksOtherwiseDoNot) {
  for (const graph::Graph& graph : assorted_graphs()) {
    for (const std::uint64_t m : {1, 4, 12}) {
      const TerminationSetup setup{
          .messages = m, .fanout = 1, .delay = Delay::exponential(1), .slow_basic = 100};
      const double bound = 2.0 * graph.edge_count() * static_cast<double>(m + 1);
      EXPECT_LE(sound_runs("echo-link-counters", graph, setup, 10).control_messages.max(), bound);
      if (m == 4) {
        EXPECT_GT(sound_runs("echo-time", graph, setup, 5).control_messages.max(), bound);
      }
    }
  }
}

// In units of 2e, on a ring of 256.
double first_round(const char* name, NodeId initiators, bool random_ids) {
  const TerminationSetup setup{
      .workload = Workload::none, .initiators = initiators, .random_ids = random_ids};
  return sound_runs(name, graph::ring(256), setup, 100).first_round_messages.mean() / 512;
}

TEST(MatternsClaims, WithRandomPrioritiesTheFirstRoundGrowsAsLogK) {
  for (const char* name : {"echo-time", "echo-priority"}) {
    double previous = 1;
    for (const NodeId k : {4, 16, 64, 256}) {
      const double cost = first_round(name, k, true);
      EXPECT_NEAR((cost - previous) / std::log(4), 0.75, 0.45) << name << " at " << k;
      previous = cost;
    }
  }
}

TEST(MatternsClaims, WithOrderedPrioritiesItDoesNot) { EXPECT_GT(first_round("echo-time", 256, false), 30); }

TEST(MatternsClaims, ASeparateElectionCostsNoMoreThanItsAuthorsBound) {
  for (const graph::Graph& graph : assorted_graphs()) {
    const double n = graph.node_count();
    const double one_wave = 2.0 * graph.edge_count();
    const TerminationSetup setup{.workload = Workload::none,
                                 .initiators = graph.node_count(),
                                 .random_ids = true,
                                 .delay = Delay::exponential(1)};
    const auto result = sound_runs("echo-elect-first", graph, setup, 20);
    const double requests = n - 1;
    EXPECT_EQ(result.waves.max(), 1);
    EXPECT_LE(result.control_messages.max() - one_wave - requests, one_wave + (5 * n * std::log2(n)));
  }
}

TEST(MatternsClaims, RulesThatLetLosersRestartChangeTheWinnerAndEliminationDoesNot) {
  const TerminationSetup setup{
      .messages = 200, .fanout = 1, .initiators = 8, .stagger = 20, .delay = Delay::exponential(1)};
  const auto changes_winner = [&](const char* name) {
    for (std::uint64_t seed = 1; seed <= 20; ++seed) {
      const std::vector<NodeId> winners =
          run_termination(detector(name), graph::ring(8), setup, seed).winners;
      if (std::adjacent_find(winners.begin(), winners.end(), std::not_equal_to()) != winners.end())
        return true;
    }
    return false;
  };
  for (const char* name : {"echo-time", "echo-time-ask", "echo-elect-first"})
    EXPECT_FALSE(changes_winner(name)) << name;
  for (const char* name : {"echo-time-wake-up", "echo-time-backoff", "echo-tree-election"})
    EXPECT_TRUE(changes_winner(name)) << name;
}

}  // namespace
}  // namespace tacet::sim
