#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "sim/termination_support.hpp"
#include "tacet/base/error.hpp"
#include "tacet/graph/builder.hpp"
#include "tacet/graph/shape.hpp"
#include "tacet/model/trace.hpp"

namespace tacet::sim {
namespace {

using testing::HasSubstr;

TEST(SimTermination, OneInitiatorOnAQuietNetworkTakesTwoMessagesForEachEdge) {
  for (const char* shape : {"ring:3", "path:9", "star:70", "torus:4x5", "complete:6", "random:40:90"}) {
    const graph::Graph graph = graph::generate(shape, 1).value();
    for (NodeId node = 0; node < graph.node_count(); node += 2) {
      for (const char* name : {"echo-time", "echo-priority"}) {
        const auto outcome =
            run_termination(detector(name), graph, {.workload = Workload::none, .start_at = {node}}, 1);
        EXPECT_EQ(outcome.control_messages, 2 * graph.edge_count()) << shape;
        EXPECT_EQ(outcome.waves, 1);
        EXPECT_EQ(outcome.leader, node);
        EXPECT_THAT(outcome.detection_delay.value() - (2 * graph::eccentricity(graph, node)),
                    testing::AnyOf(0, 1));
      }
    }
  }
}

TEST(SimTermination, EveryAlgorithmEndsOnASingleNode) {
  for (const TerminationAlgorithm& algorithm : termination_algorithms()) {
    // The paper asks for two nodes at least.
    if (algorithm.info.name.ends_with("as-printed")) continue;
    EXPECT_EQ(run_termination(algorithm, graph::path(1), {}, 1).failure, "") << algorithm.info.name;
  }
}

TEST(SimTermination, DiffusionSendsExactlyItsBudget) {
  const auto result = simulate_termination(detector("echo-time"), graph::grid(3, 4),
                                           {.messages = 1001, .sources = 5, .fanout = 3}, {.count = 20});
  EXPECT_EQ(result.basic_messages.min(), 1001);
  EXPECT_EQ(result.basic_messages.max(), 1001);
}

TEST(SimTermination, ShortestPathsAreRightWhenTheVerdictComes) {
  graph::Builder builder;
  builder.add({0, 1}, graph::Way::both, 10);
  builder.add({0, 2}, graph::Way::both, 1);
  builder.add({2, 3}, graph::Way::both, 2);
  builder.add({3, 1}, graph::Way::both, 3);
  builder.add({1, 4}, graph::Way::both, 0);
  const graph::Graph graph = std::move(builder).build(5);
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const TerminationSetup setup{
        .workload = Workload::sssp, .random_ids = seed % 2 == 0, .delay = Delay::exponential(1)};
    EXPECT_EQ(run_termination(detector("echo-time"), graph, setup, seed).distance_sum, 1 + 3 + 6 + 6);
  }
}

TEST(SimTermination, TheTreeSpansTheGraphWhateverTheIds) {
  const graph::Graph graph = graph::random_connected(30, 60, 1);
  const TerminationSetup setup{.initiators = 30, .random_ids = true, .delay = Delay::exponential(1)};
  const auto outcome = run_termination(detector("echo-priority"), graph, setup, 1);
  std::vector<graph::Edge> edges;
  for (const auto& [child, parent] : outcome.tree) {
    EXPECT_NE(child, outcome.leader);
    EXPECT_THAT(graph.neighbours(child), testing::Contains(parent));
    edges.push_back({child, parent});
  }
  EXPECT_EQ(edges.size(), 29);
  EXPECT_EQ(graph::component_count(graph::from_edges(30, edges)), 1);
}

TEST(SimTermination, OrderedIdsFavourOneNodeAndRandomIdsNone) {
  TerminationSetup setup{.workload = Workload::none, .initiators = 8};
  EXPECT_THAT(simulate_termination(detector("echo-time"), graph::ring(8), setup, {.count = 100}).wins,
              testing::ElementsAre(testing::Pair(7, 100)));
  setup.random_ids = true;
  EXPECT_EQ(simulate_termination(detector("echo-time"), graph::ring(8), setup, {.count = 100}).wins.size(),
            8);
}

TEST(SimTermination, RoutingChargesForEachHop) {
  TerminationSetup setup{.workload = Workload::none};
  const auto direct = run_termination(detector("safra"), graph::path(10), setup, 1);
  setup.routed = true;
  const auto routed = run_termination(detector("safra"), graph::path(10), setup, 1);
  // The link that closes the ring is the whole path.
  EXPECT_EQ(routed.detection_delay, direct.detection_delay.value() / 10 * 18);
  EXPECT_GT(routed.control_hops, direct.control_hops);
}

TEST(SimTermination, BasicMessagesOffTheLinksGiveAnEarlyVerdict) {
  const TerminationSetup setup{
      .messages = 6, .work = 0.1, .bypass_links = true, .delay = Delay::exponential(1)};
  EXPECT_GT(
      simulate_termination(detector("echo-time"), graph::star(6), setup, {.count = 5000}).false_terminations,
      0);
}

TEST(SimTermination, ALostMessageStopsOnlyThoseWhoDoNotAllowForIt) {
  for (const Faults faults : {Faults{.lost_control = 3}, Faults{.lost_basic = 1}}) {
    const auto run = [&](const char* name) {
      return simulate_termination(detector(name), graph::grid(3, 3), {.faults = faults}, {.count = 10});
    };
    EXPECT_GE(run("echo-time").undetected, 8);
    EXPECT_EQ(first_failure(run("echo-dynamic")), "");
  }
}

TEST(SimTermination, EveryKindOfFaultStrikes) {
  for (const Faults faults :
       {Faults{.lost_control = 1}, Faults{.lost_basic = 1}, Faults{.failed_links = 1}, Faults{.new_links = 1},
        Faults{.joins = 1}, Faults{.leaves = 1}, Faults{.crashes = 1}, Faults{.partitions = 1}}) {
    const auto& algorithm = detector(automatic_algorithm(faults));
    const auto result =
        simulate_termination(algorithm, graph::torus(4, 4), {.faults = faults}, {.count = 40});
    EXPECT_EQ(first_failure(result), "");
    EXPECT_GT(result.faults_struck.mean(), 0.8);
    EXPECT_EQ(result.cut_off.count() > 20, algorithm.info.tolerates.partition);
  }
}

TEST(SimTermination, WavesFindSnapshotsAndDeadlocks) {
  const TerminationSetup setup{.messages = 200, .delay = Delay::exponential(1)};
  const auto snapshots =
      simulate_termination(detector("echo-snapshot"), graph::grid(3, 3), setup, {.count = 20});
  EXPECT_GT(snapshots.snapshots.mean(), 1);
  EXPECT_GT(snapshots.caught_in_transit.mean(), 1);
  const auto deadlocks =
      simulate_termination(detector("echo-deadlock"), graph::ring(9), setup, {.count = 20});
  EXPECT_LT(deadlocks.deadlocked.min(), 9);
  EXPECT_GT(deadlocks.deadlocked.min(), 0);
}

TEST(SimTermination, RefusesWhatItCannotRun) {
  for (const TerminationSetup& setup :
       {TerminationSetup{.initiators = 0}, TerminationSetup{.initiators = 6}, TerminationSetup{.sources = 6},
        TerminationSetup{.fanout = 0}, TerminationSetup{.work = -1}, TerminationSetup{.stagger = 1e30},
        TerminationSetup{.faults = {.joins = 1}}, TerminationSetup{.faults = {.crashes = 1}}}) {
    EXPECT_THROW(run_termination(detector("echo-time"), graph::ring(5), setup, 1), UsageError);
  }
}

TEST(SimTermination, ATraceIsOfTheSameRunAndAccountsForEveryMessage) {
  const TerminationSetup setup{.initiators = 3,
                               .random_ids = true,
                               .delay = Delay::exponential(1),
                               .faults = {.lost_control = 1, .failed_links = 2, .joins = 1, .leaves = 1}};
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    model::Trace trace;
    const auto traced = run_termination(detector("echo-dynamic"), graph::grid(3, 3), setup, seed, &trace);
    EXPECT_EQ(traced.by_type,
              run_termination(detector("echo-dynamic"), graph::grid(3, 3), setup, seed).by_type);
    EXPECT_EQ(trace.messages.size(), traced.basic_messages + traced.control_messages + traced.announcements);
    std::set<model::Trace::MessageId> ended;
    for (const model::Trace::Step& step : trace.steps) {
      if (step.received) {
        EXPECT_TRUE(ended.insert(*step.received).second);
      }
    }
    EXPECT_EQ(ended.size(), trace.messages.size());
    EXPECT_THAT(trace.outcome, HasSubstr("knows it"));
  }
}

}  // namespace
}  // namespace tacet::sim
