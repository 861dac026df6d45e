#include <gtest/gtest.h>

#include <cstdlib>

#include "tacet/base/error.hpp"
#include "tacet/problem/exclusion/simulate.hpp"
#include "tacet/problem/exclusion/workload.hpp"
#include "tacet/protocol/catalogue.hpp"
#include "tacet/protocol/exclusion/catalogue.hpp"
#include "tacet/protocol/quorum/quorums.hpp"
#include "tacet/sim/simulation.hpp"

namespace tacet::sim {
namespace {

MutexResult simulate(std::string_view algorithm, const MutexSetup& setup, std::uint64_t trials = 20) {
  return simulate_mutex(find_mutex_algorithm(algorithm), setup, {.count = trials});
}

const Summary& of_type(const MutexResult& result, std::string_view kind) {
  for (const auto& [name, summary] : result.by_type) {
    if (name == kind) return summary;
  }
  throw std::out_of_range("no such kind of message");
}

void expect_exactly(const MutexResult& result, double messages) {
  EXPECT_FALSE(result.first_failure);
  EXPECT_EQ(result.messages_per_entry.min(), messages);
  EXPECT_EQ(result.messages_per_entry.max(), messages);
}

TEST(Lee, RicartAgrawalaAndLamportCostTheSameAtEveryLoad) {
  for (const NodeId nodes : {1, 4, 12, 24, 40, 130}) {
    for (const NodeId load : {1U, (nodes + 1) / 2, nodes}) {
      expect_exactly(simulate("ricart-agrawala", {.nodes = nodes, .load = load}, 3), 2 * (nodes - 1));
      expect_exactly(simulate("lamport", {.nodes = nodes, .load = load}, 3), 3 * (nodes - 1));
    }
  }
}

TEST(Lee, MaekawaMatchesTablesTwoAndThree) {
  const std::tuple<NodeId, NodeId, double> published[] = {{4, 1, 9.79},   {12, 1, 16.03},  {24, 1, 22.02},
                                                          {40, 1, 27.89}, {40, 20, 35.71}, {40, 40, 36.00}};
  for (const auto& [nodes, load, messages] : published) {
    const MutexResult result = simulate("maekawa", {.nodes = nodes, .load = load}, 200);
    EXPECT_FALSE(result.first_failure);
    EXPECT_NEAR(result.messages_per_entry.mean(), messages, 0.035 * messages) << nodes << " at load " << load;
  }
}

TEST(Lee, TheReleaseRaceAloneCausesFailAtLoadOne) {
  const MutexResult racing = simulate("maekawa", {.nodes = 12}, 200);
  EXPECT_GT(of_type(racing, "fail").min(), 0);
  EXPECT_GT(of_type(racing, "inquire").min(), 0);
  EXPECT_EQ(of_type(racing, "yield").max(), 0);
  // With equal delays, only a node's REQUEST to itself overtakes the RELEASE sent before it.
  const MutexSetup timed{.nodes = 12, .timing = MutexTiming{}};
  const MutexResult steady = simulate("maekawa", timed);
  for (const char* kind : {"request", "grant", "release"}) EXPECT_EQ(of_type(steady, kind).mean(), 5);
  EXPECT_EQ(of_type(steady, "yield").max(), 0);
  const model::Trace trace = trace_mutex(find_mutex_algorithm("maekawa"), timed, 1);
  for (const model::Trace::Message& message : trace.messages) {
    EXPECT_FALSE(message.text.starts_with("fail"));
    EXPECT_TRUE(!message.text.starts_with("inquire") ||
                trace.steps[message.sent_step].text.starts_with("asks"));
  }
}

TEST(ImpliedReply, HalvesTheCostAndIsUnsafeOnceAMessageIsLate) {
  MutexSetup setup{.nodes = 8, .timing = MutexTiming{.delay = Delay::uniform(1, 10)}};
  expect_exactly(simulate("ricart-agrawala-implied", setup), 7);
  setup.load = 3;
  EXPECT_FALSE(simulate("ricart-agrawala-implied", setup).first_failure);
  setup.timing->delay_bound = 3;
  EXPECT_GT(simulate("ricart-agrawala-implied", setup).violations, 0U);
}

TEST(Measures, AreExactWithUnitDelays) {
  const MutexTiming timing{.hold = 5};
  const MutexResult alone = simulate("ricart-agrawala", {.nodes = 5, .timing = timing});
  EXPECT_EQ(alone.waiting_time.mean(), 2);
  EXPECT_EQ(alone.fairness.mean(), 1);
  EXPECT_EQ(alone.handoff_delay.count(), 0U);
  EXPECT_EQ(alone.most_overtakes, 0U);
  // A reply goes straight to the next holder, but a vote goes back through its arbiter.
  EXPECT_EQ(simulate("ricart-agrawala", {.nodes = 4, .load = 4, .timing = timing}).handoff_delay.mean(), 1);
  EXPECT_EQ(simulate("maekawa", {.nodes = 4, .load = 4, .timing = timing}).handoff_delay.mean(), 2);
  // Of four requests made at once, the first can be the one that loses every tie.
  EXPECT_EQ(simulate("ricart-agrawala", {.nodes = 4, .load = 4, .timing = timing}).most_overtakes, 3U);
}

TEST(Judge, CatchesTheKnownFaultsAndReplaysThem) {
  const MutexSetup contended{.nodes = 4, .load = 4};
  const MutexResult result = simulate("maekawa-1985", contended, 100);
  EXPECT_GT(result.deadlocks, 0U);
  EXPECT_EQ(result.violations, 0U);
  EXPECT_TRUE(
      trace_mutex(find_mutex_algorithm("maekawa-1985"), contended, result.first_failure.value().seed).fault);
  EXPECT_GT(simulate("maekawa", {.nodes = 5, .load = 5, .quorums = "billiard-trimmed"}).violations, 0U);
}

TEST(Judge, ShowsWhatEachFaultDoesToALock) {
  const auto under = [](const tacet::Faults& faults) {
    return simulate("ricart-agrawala",
                    {.nodes = 3, .load = 3, .entries = 12, .timing = MutexTiming{}, .fault_counts = faults},
                    100);
  };
  EXPECT_GT(under({.losses = 1}).deadlocks, 90U);
  EXPECT_GT(under({.deaths = 1}).deadlocks, 50U);
  EXPECT_GT(under({.crashes = 1}).deadlocks, 0U);
  EXPECT_GT(under({.duplicates = 3}).violations, 0U);
  // What meets a partition may only be late.
  const MutexResult split = under({.partitions = 1});
  EXPECT_EQ(split.violations, 0U);
  EXPECT_GT(split.deadlocks, 0U);
  EXPECT_GT(split.messages_per_entry.count(), 0U);
  EXPECT_EQ(split.lease.faults, 100U);
  EXPECT_THROW(simulate("maekawa", {.fault_counts = {.losses = 1}}), UsageError);
}

TEST(Erased, LocksRunAsTheTypedOnesDo) {
  for (const AnyAlgorithm& erased : algorithms_for("mutex")) {
    const MutexAlgorithm& typed = find_mutex_algorithm(erased.info.name);
    for (const auto& timing : {typed.usual_timing, {MutexTiming{.delay = Delay::exponential(1)}}}) {
      const MutexSetup setup{.nodes = 7, .load = 4, .timing = timing};
      const MutexResult result = simulate_mutex(lock_algorithm(protocol_of(erased)), setup, {.count = 3});
      const MutexResult expected = simulate_mutex(typed, setup, {.count = 3});
      EXPECT_EQ(result.waiting_time.count(), 3U) << erased.info.name;
      EXPECT_EQ(result.waiting_time.mean(), expected.waiting_time.mean()) << erased.info.name;
      EXPECT_EQ(result.messages_per_entry.mean(), expected.messages_per_entry.mean()) << erased.info.name;
    }
  }
}

TEST(Setup, IsRefusedWhenItIsImpossibleOrUnsafe) {
  EXPECT_THROW(simulate("maekawa", {.nodes = 4, .load = 5}), UsageError);
  EXPECT_THROW(simulate("maekawa", {.nodes = 0}), UsageError);
  EXPECT_THROW(simulate("maekawa", {.entries = 0}), UsageError);
  EXPECT_THROW(simulate("maekawa", {.fifo = false}), UsageError);
  EXPECT_THROW(simulate("ricart-agrawala-implied", {}), UsageError);
}

MutexSetup random_setup(Random& random, const exclusion::Needs& needs) {
  MutexSetup setup;
  setup.nodes = random.between(1, random.chance(0.02) ? 80 : 12);
  setup.load = random.between(1, setup.nodes);
  setup.entries = random.between(1, 40);
  setup.quorums = quorum::kinds()[random.below(quorum::kinds().size())].name;
  setup.fifo = needs.fifo || random.chance(0.3);
  if (needs.bounded_delay || random.chance(0.6)) {
    const Delay delays[] = {Delay(), Delay::uniform(1, 100), Delay::exponential(3)};
    setup.timing =
        MutexTiming{.delay = delays[random.below(3)], .hold = static_cast<double>(random.below(20))};
  }
  return setup;
}

// TACET_RUNS sets how many runs each algorithm gets.
TEST(EveryAlgorithm, IsSafeAndLiveOnRandomSetups) {
  const char* asked = std::getenv("TACET_RUNS");
  const std::uint64_t runs = asked != nullptr ? std::stoull(asked) : 1000;
  exclusion::for_each_machine([&](auto variants) {
    for (const auto& variant : variants) {
      for (std::uint64_t seed = 0; seed < runs; ++seed) {
        Random random(seed, 1);
        const MutexSetup setup = random_setup(random, variant.info.needs);
        const MutexResult result =
            simulate_mutex(find_mutex_algorithm(variant.info.name), setup, {.seed = seed, .threads = 1});
        ASSERT_FALSE(result.first_failure)
            << variant.info.name << ", seed " << seed << ": " << result.first_failure->cause;
      }
    }
  });
}

}  // namespace
}  // namespace tacet::sim
