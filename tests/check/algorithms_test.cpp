// The quick share of docs/checked.md, over the whole catalogue, and the faults that must be found.

#include <gtest/gtest.h>

#include <algorithm>

#include "check/support.hpp"
#include "tacet/base/detail/names.hpp"
#include "tacet/check/links.hpp"
#include "tacet/check/to_trace.hpp"
#include "tacet/protocol/exclusion/catalogue.hpp"
#include "tacet/protocol/termination/catalogue.hpp"

namespace tacet::check {
namespace {

std::vector<std::string> models(const std::string& family, const auto& catalogue) {
  std::vector<std::string> lines = names_of(catalogue);
  for (std::string& line : lines) line.insert(0, family + " algorithm=");
  return lines;
}

std::vector<std::string> exclusion_models() { return models("mutex", exclusion::catalogue()); }
std::vector<std::string> termination_models() { return models("termination", termination::catalogue()); }

void expect_pass(const std::string& line, const std::vector<std::string>& events) {
  const Verification verification = run(line);
  EXPECT_EQ(verification.result.finding.verdict, Verdict::ok) << scenario_of(verification);
  for (const std::string& event : events) {
    EXPECT_EQ(std::ranges::count(verification.result.seen, event), 1) << line << " never has " << event;
  }
}

TEST(Shipped, ExclusionPasses) {
  for (const std::string& line : exclusion_models()) {
    expect_pass(line + " nodes=1 entries=2", {"entry"});
    expect_pass(line + " nodes=3 entries=2", {"entry", "contention"});
    // Stale requests make this one large.
    const char* backlog = line.ends_with("suzuki-kasami") ? " backlog=0" : "";
    expect_pass(line + " nodes=3 forever=yes" + backlog, {"entry", "contention"});
  }
}

TEST(Shipped, MaekawaPassesOnEveryKindOfQuorum) {
  for (const std::string kind : {"billiard", "grid", "projective", "cyclic", "majority"}) {
    expect_pass("mutex algorithm=maekawa nodes=3 entries=1 quorums=" + kind, {"contention"});
  }
  expect_pass("mutex algorithm=maekawa nodes=4 entries=1", {"fail", "inquire", "yield", "displacement"});
}

TEST(Shipped, TerminationPassesOnEveryGraphOfUpToThreeNodes) {
  for (const std::string& line : termination_models()) {
    expect_pass(line + " graph=0 starts=2 basic=0", {"verdict"});
    expect_pass(line + " graph=0-1 starts=2 basic=2", {"verdict", "basic"});
    for (const Links& graph : connected_graphs(3)) {
      expect_pass(line + " starts=1 basic=1 graph=" + to_text(graph), {"verdict", "basic"});
    }
  }
}

TEST(Shipped, TerminationNeverStarves) {
  for (const std::string& line : termination_models()) {
    if (!line.ends_with("backoff"))
      expect_pass(line + " graph=0-1,1-2 basic=1 faults=0 forever=yes", {"verdict"});
  }
}

TEST(Shipped, FaultsAndFindingsAreExercised) {
  expect_pass("termination algorithm=echo-time", {"collision", "extinction", "failed wave"});
  expect_pass("termination algorithm=echo-dynamic graph=0-1 newcomers=1",
              {"new link", "departure", "lost control message", "lost basic message"});
  expect_pass("termination algorithm=echo-census graph=0-1", {"partition", "failed link"});
  expect_pass("termination algorithm=echo-snapshot", {"snapshot", "message in transit"});
  expect_pass("termination algorithm=echo-deadlock", {"partial deadlock"});
}

TEST(Shipped, RicartAgrawalaHasAsManyStatesAsItsPromelaModel) {
  EXPECT_EQ(run("mutex algorithm=ricart-agrawala nodes=3 entries=1").result.tally.states, 2822U);
  EXPECT_EQ(run("mutex algorithm=ricart-agrawala nodes=3 entries=2").result.tally.states, 37229U);
}

TEST(ConnectedGraphs, AreAllListed) {
  EXPECT_EQ(connected_graphs(3).size(), 4U);
  EXPECT_EQ(connected_graphs(4).size(), 38U);
  EXPECT_EQ(connected_graphs(5).size(), 728U);
}

struct KnownFault {
  const char* model;
  Verdict verdict;
};

constexpr KnownFault known_faults[] = {
    {"termination algorithm=echo-priority-as-printed graph=0-1,0-2,1-2 basic=0", Verdict::deadlock},
    {"termination algorithm=echo-priority-as-printed graph=0-1,0-2,1-2 basic=0 links=fifo",
     Verdict::deadlock},
    {"termination algorithm=echo-time-as-printed graph=0-1,1-2 basic=0", Verdict::deadlock},
    {"termination algorithm=echo-time graph=0-1,1-2 basic=2 bypass=yes", Verdict::violation},
    {"termination algorithm=echo-time-unrestrained graph=0-1,1-2 basic=0 forever=yes", Verdict::livelock},
    {"termination algorithm=echo-dynamic-as-printed graph=0-1,1-2 basic=0", Verdict::deadlock},
    {"mutex algorithm=maekawa-1985 nodes=4", Verdict::deadlock},
    {"mutex algorithm=maekawa quorums=billiard-trimmed nodes=5", Verdict::violation},
    {"mutex algorithm=ricart-agrawala-implied late-messages=yes", Verdict::violation},
    {"mutex algorithm=lamport links=unordered", Verdict::violation},
};

TEST(KnownFaults, AreFoundAndReplayed) {
  for (const auto& [line, verdict] : known_faults) {
    SCOPED_TRACE(line);
    const Verification found = run(line);
    ASSERT_EQ(found.result.finding.verdict, verdict);
    const Scenario scenario = read_scenario(scenario_of(found), "found");
    const auto model = make_model(scenario.setup, shipped());
    const Replay again = replay(scenario, *model);
    EXPECT_EQ(again.differences, std::vector<std::string>());
    EXPECT_EQ(again.finding.why, found.result.finding.why);

    const model::Trace trace = to_trace(*model, again.run, again.finding);
    const auto arrives = [](const model::Trace::Step& step) { return step.received && !step.lost; };
    EXPECT_EQ(
        std::ranges::count_if(trace.steps, arrives),
        std::ranges::count_if(again.run.steps, [](const Step& step) { return step.received.has_value(); }));
  }
}

Verdict verdict_as_set(const std::string& line) {
  return search(*make_model(setup_of(line), shipped())).finding.verdict;
}

TEST(Reductions, DroppingIgnoredMessagesKeepsEveryVerdict) {
  for (const auto& [line, verdict] : known_faults) {
    EXPECT_EQ(verdict_as_set(std::string(line) + " drop-ignored=yes"), verdict) << line;
  }
  int shrunk = 0;
  for (const std::string& model : termination_models()) {
    for (const char* bounds : {" graph=0-1 starts=2 basic=1", " graph=0-1,1-2 starts=1 basic=1 faults=0"}) {
      const Result full = run(model + bounds, Reduction::none).result;
      const Result reduced = run(model + bounds).result;
      EXPECT_EQ(reduced.finding.verdict, full.finding.verdict) << model << bounds;
      EXPECT_TRUE(std::ranges::is_permutation(reduced.seen, full.seen)) << model << bounds;
      shrunk += reduced.tally.states < full.tally.states ? 1 : 0;
    }
  }
  EXPECT_GT(shrunk, 10);
}

TEST(Reductions, HandlingOwnMessagesAtOnceKeepsEveryVerdict) {
  for (const std::string line :
       {"mutex algorithm=maekawa nodes=3", "mutex algorithm=maekawa nodes=2 forever=yes",
        "mutex algorithm=maekawa quorums=billiard-trimmed nodes=5"}) {
    const Result at_once = run(line).result;
    const Result queued = run(line + " queue-own-messages=yes").result;
    EXPECT_EQ(at_once.finding.verdict, queued.finding.verdict) << line;
    EXPECT_LT(at_once.tally.states, queued.tally.states) << line;
  }
}

TEST(Reductions, WiderGapsBetweenStampsKeepEveryVerdict) {
  for (const std::string line : {"mutex algorithm=ricart-agrawala", "mutex algorithm=maekawa",
                                 "termination algorithm=echo-time-unrestrained graph=0-1 basic=0"}) {
    EXPECT_EQ(verdict_as_set(line + " forever=yes stamp-gap=4"), verdict_as_set(line + " forever=yes"))
        << line;
  }
}

}  // namespace
}  // namespace tacet::check
