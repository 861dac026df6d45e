// The parts of the counting detectors that a search of a few nodes does not reach.

#include <gmock/gmock.h>

#include <deque>
#include <map>

#include "tacet/base/detail/random.hpp"
#include "tacet/base/error.hpp"
#include "tacet/protocol/termination/credit.hpp"
#include "tacet/protocol/termination/phases.hpp"
#include "tacet/protocol/termination/runnable.hpp"

namespace tacet::termination {
namespace {

TEST(Forest, EveryNodeIsARootOrItsParentsChild) {
  for (const NodeId size : {1, 2, 4, 5, 17, 18, 64, 272, 273, 1024, 5000}) {
    for (const Forest forest : {Forest::tree(size), Forest::grove(size), Forest::chain(size)}) {
      NodeId placed = forest.roots;
      for (NodeId node = 0; node < size; ++node) {
        for (NodeId i = 0; i < forest.child_count(node); ++i, ++placed) {
          ASSERT_EQ(forest.parent(forest.first_child(node) + i), node);
        }
      }
      EXPECT_EQ(placed, size);
    }
  }
}

TEST(Runnable, ExcludesWhatNoProgramCanPromise) {
  AnyAlgorithm detector = find_runnable("auto");
  detector.info.needs = {.links = true, .size = true, .single_initiator = true};
  EXPECT_EQ(need_beyond_programs(detector), "");
  for (const auto need : {&Needs::fifo, &Needs::single_source, &Needs::synchronous, &Needs::quorums,
                          &Needs::bounded_delay, &Needs::clock}) {
    detector.info.needs = {};
    detector.info.needs.*need = true;
    EXPECT_NE(need_beyond_programs(detector), "");
  }
  for (const auto& refusal : {std::pair{"echo-synchronous", "it needs synchronous messages"},
                              {"echo-elect-first", "keep in order with the program's own"},
                              {"echo-snapshot", "it needs a tag"},
                              {"echo-deadlock", "which ranks each one waits for"},
                              {"credti", " credit, "},
                              {"mine", "register_algorithms"}}) {
    EXPECT_THAT([&] { find_runnable(refusal.first); },
                testing::ThrowsMessage<UsageError>(testing::HasSubstr(refusal.second)));
  }
}

TEST(SparseCounts, AgreesWithAMap) {
  Random random(1);
  SparseCounts counts;
  std::map<NodeId, std::int64_t> expected;
  for (int step = 1; step <= 5000; ++step) {
    const auto node = static_cast<NodeId>(random.below(200));
    const std::int64_t change = random.chance(0.5) ? 1 : -1;
    counts.add(node, change);
    expected[node] += change;
    if (expected[node] == 0) expected.erase(node);
    if (step % 500 != 0) continue;
    std::vector<std::pair<NodeId, std::int64_t>> entries;
    for (const auto [at, count] : counts.entries()) entries.emplace_back(at, count);
    ASSERT_EQ(entries, decltype(entries)(expected.begin(), expected.end()));
  }
}

TEST(Credit, NeverRunsOut) {
  const Site site{.size = 1};
  Credit node(site);
  Credit::Out out;
  std::vector<Credit::Tag> tags(5000);
  for (auto& tag : tags) tag = node.sent(site, 0, out);
  Random(1).shuffle(tags);
  for (const auto tag : tags) {
    node.idle(site, out);
    ASSERT_FALSE(out.terminated);
    node.received(site, 0, tag, out);
  }
  node.idle(site, out);
  EXPECT_TRUE(out.terminated);
}

// The figures of docs/algorithms/counting.md.
TEST(VectorCounter, CostAtAHundredThousandRanks) {
  constexpr NodeId size = 100'000;
  const Forest forest = Forest::grove(size);
  EXPECT_EQ(std::pair(forest.roots, forest.radix), std::pair(10U, 10U));
  struct Flight {
    NodeId from, to;
    VectorCounter::Message message;
    int hops;
  };
  std::vector<VectorCounter> nodes;
  nodes.reserve(size);
  std::deque<Flight> flight;
  VectorCounter::Out out;
  std::uint64_t messages = 0;
  NodeId informed = 0;
  int longest = 0;
  const auto act = [&](NodeId node, int hops) {
    if (!out.timers.empty() && out.timers.back().after) nodes[node].on_timer({}, out);
    for (auto& [to, message] : out.sends) flight.push_back({node, to, std::move(message), hops + 1});
    informed += out.terminated ? 1 : 0;
    out.clear();
  };
  for (NodeId node = 0; node < size; ++node) {
    nodes.emplace_back(node, forest).idle({}, out);
    act(node, 0);
  }
  for (; !flight.empty(); flight.pop_front(), ++messages) {
    const Flight& next = flight.front();
    deliver(nodes[next.to], Site{}, next.from, next.message, out);
    act(next.to, next.hops);
    longest = std::max(longest, next.hops);
  }
  EXPECT_EQ(informed, size);
  EXPECT_EQ(messages, 2 * (size - 10) + 10 * 9);
  EXPECT_EQ(longest, 9);
}

TEST(Phases, RefusesMessagesThatNoRankWouldSend) {
  const Site site{.self = 0, .size = 40};
  Phases node(site, {});
  Phases::Out out;
  const auto refuses = [&]<class Body>(NodeId from, std::uint64_t phase, const Body& body) {
    EXPECT_THROW(node.on(site, from, InPhase<Body>{phase, body}, out), PeerError) << Body::kind;
  };
  refuses(1, 2, VectorCounter::Receipt{});
  refuses(1, 0, VectorCounter::Receipt{});
  refuses(39, 0, VectorCounter::Report{});
  refuses(1, 0, VectorCounter::Report{.changes = {{40, 1}}});
  refuses(1, 0, Phases::Inner{});
}

TEST(Phases, IsAMachineWhoseCopiesAreIndependent) {
  const Site site{.self = 1, .size = 2};
  AnyMachine node = erase(Phases(site, {.algorithm = "echo-time"}));
  const AnyMachine copy = node;
  AnyOut out;
  node.step(site, {.kind = Event::Kind::start}, out);
  ASSERT_EQ(out.sends.size(), 2U);
  EXPECT_EQ(node.describe_message(out.sends[1].message), "hello algorithm=echo-time neighbour=false phase=0");
  EXPECT_NE(wire::to_bytes(node), wire::to_bytes(copy));
}

// No correct program does these, so no search does.
TEST(Phases, RefusesAWorkerThatHasMissedTheVerdict) {
  const Site site{.self = 0, .size = 1};
  Phases node(site, {});
  Phases::Out out;
  Worker early = node.add_worker(site);
  Worker late = node.add_worker(site);
  node.rest(site, late, out);
  node.rest(site, early, out);
  node.advance(site, out);
  ASSERT_TRUE(node.take_verdict(early));
  node.hold("", out);
  const wire::Bytes before = wire::to_bytes(std::tie(node, late));
  EXPECT_THROW(node.sent(site, late, 0, 1, out), UsageError);
  EXPECT_THROW(node.received(site, late, 0, 1, out), UsageError);
  EXPECT_EQ(wire::to_bytes(std::tie(node, late)), before);
  EXPECT_TRUE(node.take_verdict(late));
  EXPECT_FALSE(node.take_verdict(late));
}

}  // namespace
}  // namespace tacet::termination
