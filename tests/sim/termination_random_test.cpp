// Seeded runs over random graphs, workloads, delays, initiators and faults. TACET_SIM_RUNS sets how many for
// each algorithm.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdlib>

#include "sim/termination_support.hpp"
#include "tacet/base/detail/names.hpp"
#include "tacet/problem/termination/options.hpp"
#include "tacet/protocol/catalogue.hpp"
#include "tacet/protocol/termination/catalogue.hpp"
#include "tacet/sim/detail/nodes.hpp"
#include "tacet/sim/simulation.hpp"

namespace tacet::sim {
namespace {

std::string random_graph(Random& random) {
  const std::uint64_t nodes = random.between(2, random.chance(0.9) ? 12 : 60);
  const std::array shapes{"ring", "path", "star", "tree", "complete"};
  if (random.chance(0.3)) return fmt::format("{}:{}", shapes.at(random.below(nodes > 12 ? 4 : 5)), nodes + 1);
  return fmt::format("random:{}:{}", nodes,
                     random.between(nodes - 1, std::min(3 * nodes, nodes * (nodes - 1) / 2)));
}

TerminationSetup random_setup(NodeId nodes, Random& random) {
  const std::array delays{"unit", "uniform:0.9:1.1", "uniform:0:2", "exponential:1", "exponential:1"};
  return {.workload = random.chance(0.6) ? Workload::diffusion : static_cast<Workload>(random.below(3)),
          .messages = random.below(random.chance(0.5) ? 6 : 60),
          .sources = static_cast<NodeId>(random.chance(0.5) ? 1 : random.between(1, nodes)),
          .fanout = static_cast<std::uint32_t>(random.between(1, 4)),
          .work = std::array{0.0, 0.1, 0.5, 3.0}.at(random.below(4)),
          .initiators = static_cast<NodeId>(random.between(1, nodes)),
          .stagger = random.chance(0.5) ? 0.0 : 8.0,
          .random_ids = random.chance(0.5),
          .delay = Delay::parse(delays.at(random.below(delays.size()))),
          .fifo = random.chance(0.2),
          .routed = random.chance(0.2)};
}

Faults random_faults(const termination::Tolerates& tolerates, Random& random) {
  const auto some = [&](bool tolerated) {
    return static_cast<std::uint32_t>(tolerated && random.chance(0.3) ? random.between(1, 3) : 0);
  };
  return {.lost_control = some(tolerates.lost_control),
          .lost_basic = some(tolerates.lost_basic),
          .failed_links = some(tolerates.failed_links),
          .new_links = some(tolerates.new_links),
          .joins = some(tolerates.new_links),
          .leaves = some(tolerates.failed_links),
          .crashes = some(tolerates.partition),
          .partitions = some(tolerates.partition)};
}

struct Survey {
  TerminationResult result;
  // Replays the first failure.
  std::string command;
};

Survey survey(const TerminationAlgorithm& algorithm, std::uint64_t runs) {
  const auto trial = [&](std::uint64_t seed) {
    Random random(seed, 1000);
    const std::string shape = random_graph(random);
    const graph::Graph graph = graph::generate(shape, seed).value();
    TerminationSetup setup = random_setup(graph.node_count(), random);
    setup.faults = random_faults(algorithm.info.tolerates, random);
    return std::pair(
        run_termination(algorithm, graph, setup, seed),
        fmt::format("tacet sim termination --algorithm {} --graph {} --graph-seed {} {} --trials 1 --seed {}",
                    algorithm.info.name, shape, seed, to_options(setup), seed));
  };
  Survey survey;
  run_trials({.count = runs}, trial, [&](std::uint64_t seed, const auto& run) {
    if (!survey.result.first_failure) survey.command = run.second;
    survey.result.add(seed, run.first);
  });
  return survey;
}

class RandomRuns : public testing::TestWithParam<std::string> {};

TEST_P(RandomRuns, GiveNoEarlyOrMissingVerdict) {
  const char* wanted = std::getenv("TACET_SIM_RUNS");
  const std::uint64_t runs = wanted == nullptr ? 500 : std::stoull(wanted);
  const auto [result, command] = survey(detector(GetParam()), runs);
  EXPECT_EQ(first_failure(result), "") << result.false_terminations << " early, " << result.undetected
                                       << " missing, " << result.other_failures << " other\n"
                                       << command;
  EXPECT_GT(result.basic_messages.mean(), 5);
  EXPECT_GT(result.detection_delay.count(), runs / 4);
}

INSTANTIATE_TEST_SUITE_P(Catalogue, RandomRuns, testing::ValuesIn(names_of(termination::catalogue())),
                         [](const auto& test) {
                           std::string name(test.param);
                           std::replace(name.begin(), name.end(), '-', '_');
                           return name;
                         });

TEST(RandomRunsOfBrokenProtocols, FindThePapersFaults) {
  for (const char* name : {"echo-time-as-printed", "echo-priority-as-printed", "echo-time-unrestrained"}) {
    EXPECT_GT(survey(detector(name), 60).result.undetected, 0) << name;
  }
  EXPECT_NE(first_failure(survey(detector("echo-dynamic-as-printed"), 500).result), "");
}

// It counts messages but has no flag, so a late receipt can balance an early send.
struct FlaglessEcho : termination::EchoTime {
  void received(const termination::Site& /*site*/, NodeId /*from*/, Tag /*tag*/, Out& /*out*/) {
    count(-1, 0);
  }
};

TEST(RandomRunsOfBrokenProtocols, FindAnEarlyVerdict) {
  const termination::Algorithm<FlaglessEcho> flagless[] = {
      {{.name = "flagless", .needs = {.links = true}},
       [](const termination::Site&) { return FlaglessEcho(); }}};
  std::vector<TerminationAlgorithm> algorithms;
  add_algorithms<FlaglessEcho>(algorithms, flagless);
  EXPECT_GT(survey(algorithms.front(), 5000).result.false_terminations, 0);

  // The flag alone is enough only on synchronous links.
  TerminationAlgorithm counterless = detector("echo-synchronous");
  counterless.info.needs.synchronous = false;
  EXPECT_GT(survey(counterless, 500).result.false_terminations, 0);
}

// Its tag is sometimes too long to travel in an event.
struct TaggingEcho : termination::EchoTime {
  using Tag = std::vector<NodeId>;
  Tag sent(const termination::Site& site, NodeId to, Out& out) {
    EchoTime::sent(site, to, out);
    return Tag(std::size_t{5} * site.self, to);
  }
  void received(const termination::Site& site, NodeId from, const Tag& tag, Out& out) {
    ensure(tag == Tag(std::size_t{5} * from, site.self), "a tag arrives as it was sent");
    EchoTime::received(site, from, {}, out);
  }
};

TEST(RandomRunsOfOwnProtocols, CarryTagsOfAnyLength) {
  const Protocol tagging = protocol_of<TaggingEcho>({.name = "tagging", .needs = {.links = true}},
                                                    [](const Site&) { return TaggingEcho(); });
  EXPECT_EQ(first_failure(survey(tagging, 100).result), "");
}

TEST(RandomRunsOfErasedProtocols, EqualThoseOfTheTypedOnes) {
  for (const AnyAlgorithm& erased : algorithms_for("termination")) {
    const TerminationResult result = survey(protocol_of(erased), 10).result;
    const TerminationResult expected = survey(detector(erased.info.name), 10).result;
    EXPECT_EQ(first_failure(result), "") << erased.info.name;
    EXPECT_EQ(result.by_type, expected.by_type) << erased.info.name;
    EXPECT_EQ(result.detection_delay.mean(), expected.detection_delay.mean()) << erased.info.name;
  }
}

struct RepeatingEcho : termination::EchoTime {
  using EchoTime::on;
  void on(const termination::Site& site, NodeId from, const termination::Done& done, Out& out) {
    EchoTime::on(site, from, done, out);
    out.announce();
  }
};

TEST(RandomRunsOfBrokenProtocols, FindAVerdictGivenTwice) {
  // With wake-ups the verdict is flooded, so it reaches a node more than once.
  const termination::Algorithm<RepeatingEcho> repeating[] = {
      {{.name = "repeating", .needs = {.links = true}}, [](const termination::Site&) {
         return RepeatingEcho{termination::EchoTime({.restart = termination::EchoTime::Restart::wake_up})};
       }}};
  std::vector<TerminationAlgorithm> algorithms;
  add_algorithms<RepeatingEcho>(algorithms, repeating);
  EXPECT_NE(first_failure(survey(algorithms.front(), 20).result).find("announces once"), std::string::npos);
}

}  // namespace
}  // namespace tacet::sim
