#include "tacet/check/search.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <set>
#include <stdexcept>

#include "tacet/base/detail/random.hpp"
#include "tacet/check/cycles.hpp"

namespace tacet::check {
namespace {

// Counters that each rise to `top`, in any order. `hook` may add to each state.
struct Counters : Model {
  using Hook = std::function<void(std::string_view, Moves&)>;
  Counters(std::size_t count, char top, Hook hook = {}) : count(count), top(top), hook(std::move(hook)) {}

  std::string initial() const override { return std::string(count, '\0'); }
  std::vector<std::string> node_names() const override { return {"only"}; }
  std::vector<std::string> events() const override { return {"met", "missed"}; }
  void expand(std::string_view state, Moves& moves) const override {
    for (std::size_t i = 0; i < count; ++i) {
      std::string next(state);
      if (next[i]++ == top) continue;
      moves.add(next);
      if (Step* step = moves.step()) step->command = "raise " + std::to_string(i);
    }
    if (hook) hook(state, moves);
  }

  std::size_t count;
  char top;
  Hook hook;
};

TEST(Search, CountsEachStateOnceOnAnyNumberOfThreads) {
  for (const unsigned threads : {1, 2, 5}) {
    const Result result = search(Counters(5, 9), {.threads = threads});
    EXPECT_EQ(result.finding.verdict, Verdict::ok);
    EXPECT_EQ(result.tally.states, 100'000U);
    EXPECT_EQ(result.tally.transitions, 450'000U);
    EXPECT_EQ(result.tally.depth, 45U);
    EXPECT_EQ(result.sample.steps.size(), 45U);
  }
}

TEST(Search, FindsTheNearestFault) {
  const Counters model(2, 9, [](std::string_view state, Moves& moves) {
    if (state == "\1\3") moves.blame_move(Verdict::violation, "five steps away");
    if (state == "\2\2") moves.blame_state(Verdict::deadlock, "four steps away");
    if (state == "\7\7") moves.blame_state(Verdict::violation, "far away");
  });
  const Result result = search(model);
  EXPECT_EQ(result.finding.why, "four steps away");
  ASSERT_EQ(result.counterexample.steps.size(), 4U);
  EXPECT_EQ(result.counterexample.states.back(), "\2\2");
}

TEST(Search, EndsACounterexampleWithTheFaultyMove) {
  const Counters model(2, 9, [](std::string_view state, Moves& moves) {
    if (state == "\1\3") moves.blame_move(Verdict::violation, "");
  });
  const check::Run run = search(model).counterexample;
  ASSERT_EQ(run.steps.size(), 5U);
  EXPECT_EQ(run.steps.back().command, "raise 1");
}

TEST(Search, SaysIncompleteWhenABudgetRunsOut) {
  const Counters endless(10, 100);
  const Result cramped = search(endless, {.memory_bytes = 3 << 20, .threads = 2});
  EXPECT_EQ(cramped.finding.verdict, Verdict::incomplete);
  EXPECT_LT(cramped.tally.memory_bytes, 4U << 20U);
  EXPECT_EQ(search(endless, {.seconds = 0.01}).finding.verdict, Verdict::incomplete);
  EXPECT_EQ(search(endless, {.memory_bytes = 0}).finding.verdict, Verdict::incomplete);
}

TEST(Search, ReportsProgressAndEvents) {
  std::uint64_t reported = 0;
  const Counters model(2, 9,
                       [](std::string_view state, Moves& moves) { moves.saw(state == "\5\5" ? 1 : 0); });
  const Result result = search(model, {.progress = [&](const Tally& tally) { reported = tally.states; }});
  EXPECT_EQ(reported, 100U);
  EXPECT_EQ(result.seen, std::vector<std::string>{"met"});
  EXPECT_EQ(result.unseen, std::vector<std::string>{"missed"});
}

TEST(Search, PassesOnAModelsException) {
  const Counters model(5, 9, [](std::string_view state, Moves& /*moves*/) {
    if (state == "\4\4\4\4\4") throw std::runtime_error("broken");
  });
  EXPECT_THROW(search(model, {.threads = 3}), std::runtime_error);
}

using Edges = std::vector<std::pair<std::uint32_t, StateGraph::Edge>>;
constexpr FairnessClass classes = 3;

// The definition, for a run that takes just these edges for ever.
bool starves_fairly(const StateGraph& graph, const Edges& taken) {
  std::set<FairnessClass> settled;
  for (const auto& [from, edge] : taken) {
    if (graph.goals(from) == 0) return false;
    settled.insert(edge.fairness);
    for (FairnessClass fairness = 1; fairness <= classes; ++fairness) {
      if (std::ranges::count(graph.edges(from), fairness, &StateGraph::Edge::fairness) == 0)
        settled.insert(fairness);
    }
  }
  settled.erase(no_fairness);
  return settled.size() == classes;
}

bool form_a_tour(const Edges& edges) {
  std::uint32_t ends = 0;
  std::uint32_t forward = 1U << edges[0].first;
  std::uint32_t backward = forward;
  for (std::size_t round = 0; round < edges.size(); ++round) {
    for (const auto& [from, edge] : edges) {
      ends |= (1U << from) | (1U << edge.to);
      forward |= (forward >> from & 1U) << edge.to;
      backward |= (backward >> edge.to & 1U) << from;
    }
  }
  return forward == ends && backward == ends;
}

bool some_tour_starves(const StateGraph& graph, const Edges& all) {
  for (std::uint32_t chosen = 1; chosen < 1U << all.size(); ++chosen) {
    Edges some;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if ((chosen >> i & 1U) != 0) some.push_back(all[i]);
    }
    if (form_a_tour(some) && starves_fairly(graph, some)) return true;
  }
  return false;
}

TEST(FairCycles, AgreeWithTheDefinitionOnRandomGraphs) {
  constexpr std::uint32_t states = 4;
  int with = 0;
  int without = 0;
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    Random random(seed);
    StateGraph graph;
    Edges all;
    for (std::uint32_t from = 0; from < states; ++from) {
      for (auto left = random.between(1, 2); left > 0; --left) {
        all.emplace_back(from, StateGraph::Edge{static_cast<std::uint32_t>(random.between(0, states - 1)),
                                                static_cast<FairnessClass>(random.between(0, classes))});
        graph.add_edge(all.back().second);
      }
      graph.finish_state(random.between(0, 2) > 0 ? 1 : 0);
    }
    const auto cycle = find_fair_cycle(graph);
    ASSERT_EQ(cycle.has_value(), some_tour_starves(graph, all)) << "seed " << seed;
    ++(cycle ? with : without);
    if (!cycle) continue;
    Edges taken;
    std::uint32_t at = cycle->start;
    for (const std::size_t move : cycle->moves) at = taken.emplace_back(at, graph.edges(at)[move]).second.to;
    EXPECT_EQ(at, cycle->start) << "seed " << seed;
    EXPECT_TRUE(starves_fairly(graph, taken)) << "seed " << seed;
  }
  EXPECT_GT(std::min(with, without), 50);
}

}  // namespace
}  // namespace tacet::check
