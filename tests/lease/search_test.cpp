// The simulator and the checker find nothing in leased-majority, and find each missing guard.

#include <gmock/gmock.h>

#include <cstdlib>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tacet/check/search.hpp"
#include "tacet/problem/catalogue.hpp"
#include "tacet/problem/exclusion/simulate.hpp"
#include "tacet/protocol/faulty/lease.hpp"

namespace tacet::lease {
namespace {

using testing::HasSubstr;
using testing::IsSupersetOf;

const sim::MutexAlgorithm& shipped() { return sim::find_mutex_algorithm("leased-majority"); }

sim::MutexSetup faulty_setup(NodeId nodes, std::uint32_t members,
                             const std::vector<std::string>& faults = {"all"}) {
  return {.nodes = nodes,
          .load = std::min<NodeId>(nodes, 3),
          .entries = 20,
          .timing = shipped().usual_timing,
          .members = members,
          .faults = sim::LeaseFaults::parse(faults)};
}

// TACET_LEASE_TRIALS scales it up.
TEST(LeaseSimulation, IsSafeUnderFaultsAndRecovers) {
  const char* scale = std::getenv("TACET_LEASE_TRIALS");
  const std::uint64_t trials = scale != nullptr ? std::stoull(scale) : 300;
  for (const auto& [nodes, members] : {std::pair{3U, 1U}, {2U, 2U}, {3U, 3U}, {5U, 3U}, {4U, 4U}, {5U, 5U}}) {
    const sim::MutexResult result =
        sim::simulate_mutex(shipped(), faulty_setup(nodes, members), {.count = trials});
    if (const auto& failure = result.first_failure)
      FAIL() << members << " members, seed " << failure->seed << ": " << failure->cause;
    EXPECT_GT(result.lease.grants, 10 * trials);
    EXPECT_GT(result.lease.lost_leases, 0);
    EXPECT_GT(result.lease.adoptions, 0);
    EXPECT_GT(result.lease.changes, 0);
  }
}

TEST(LeaseSimulation, FindsEachMissingGuard) {
  for (const faulty::LeaseVariant& variant : faulty::lease_variants().subspan(1)) {
    // These need a race, a full disk or a well-timed restore, which the checker has.
    if (std::ranges::any_of(std::array{"racing", "impatient", "trusts-disk"},
                            [&](const char* name) { return variant.name.ends_with(name); }))
      continue;
    const sim::MutexAlgorithm& algorithm = sim::find_mutex_algorithm(variant.name);
    std::uint64_t violations = 0;
    for (std::uint64_t seed = 1; violations == 0 && seed < 20'000; seed += 200) {
      violations =
          sim::simulate_mutex(algorithm, faulty_setup(3, 3), {.count = 200, .seed = seed}).violations;
    }
    EXPECT_GT(violations, 0) << variant.name;
  }
}

TEST(LeaseSimulation, FindsASecondHolderWhenClocksDriftMoreThanAllowed) {
  sim::MutexSetup setup = faulty_setup(3, 3, {"drift", "partitions"});
  setup.drift_ppm = 2'000'000;
  EXPECT_GT(sim::simulate_mutex(shipped(), setup, {.count = 1000}).violations, 0);
}

TEST(LeaseSimulation, TracesTheRunThatItCounted) {
  const sim::MutexSetup setup = faulty_setup(3, 3);
  const sim::MutexResult result = sim::simulate_mutex(shipped(), setup, {.count = 1, .seed = 7});
  const model::Trace trace = sim::trace_mutex(shipped(), setup, 7);
  std::uint64_t entries = 0;
  for (const model::Trace::Step& step : trace.steps)
    entries += step.text.find("enters") != std::string::npos ? 1 : 0;
  EXPECT_EQ(entries, result.lease.grants);
}

TEST(LeaseSimulation, PutsTheClientsThroughEachWayToLoseALock) {
  std::vector<std::string> unseen{"(stale grant)", "(late start)", "sends TERM", "(kill)"};
  const sim::MutexSetup setup = faulty_setup(1, 1, {"crashes", "pauses"});
  for (std::uint64_t seed = 1; seed <= 2000 && !unseen.empty(); ++seed) {
    for (const model::Trace::Step& step : sim::trace_mutex(shipped(), setup, seed).steps) {
      std::erase_if(unseen,
                    [&](const std::string& note) { return step.text.find(note) != std::string::npos; });
    }
  }
  EXPECT_THAT(unseen, testing::IsEmpty());
}

check::Result check_with(std::string_view algorithm,
                         std::vector<std::pair<std::string, std::string>> settings = {}) {
  settings.emplace_back("algorithm", algorithm);
  return check::search(*check::make_model({"mutex", settings}, problem::problems().families()), {});
}

TEST(LeaseCheck, ThreeMembersSurviveACrashAndRestart) {
  const check::Result result = check_with("leased-majority");
  EXPECT_EQ(result.finding.verdict, check::Verdict::ok) << result.finding.why;
  EXPECT_THAT(result.seen, IsSupersetOf({"grant", "yield", "renewal", "lapse", "adoption", "votes learned"}));
}

TEST(LeaseCheck, SurvivesAStalledHostAndUnevenCounters) {
  const check::Result result =
      check_with("leased-majority", {{"crashes", "0"}, {"stalls", "2"}, {"uneven", "yes"}});
  EXPECT_EQ(result.finding.verdict, check::Verdict::ok) << result.finding.why;
}

TEST(LeaseCheck, NoCommandOverlapsAnotherThoughClientsStall) {
  const check::Result result = check_with("leased-majority", {{"lagging", "0"}, {"client-stalls", "1"}});
  EXPECT_EQ(result.finding.verdict, check::Verdict::ok) << result.finding.why;
  EXPECT_THAT(result.seen, IsSupersetOf({"kill", "stale grant", "late start"}));
}

TEST(LeaseCheck, FindsEachMissingGuard) {
  const std::map<std::string_view, std::string> faults{{"leased-majority-counter", "token"},
                                                       {"leased-majority-no-handover", "token"},
                                                       {"leased-majority-unrecorded", "minimum hold"},
                                                       {"leased-majority-impatient", "busy"},
                                                       {"leased-majority-racing", "different members"}};
  for (const faulty::LeaseVariant& variant : faulty::lease_variants().subspan(1)) {
    const auto fault = faults.find(variant.name);
    EXPECT_THAT(check_with(variant.name).finding.why,
                HasSubstr(fault == faults.end() ? "two clients" : fault->second))
        << variant.name;
  }
}

TEST(LeaseCheck, SurvivesWhatOperatorsAndHypervisorsDo) {
  using Settings = std::vector<std::pair<std::string, std::string>>;
  const std::vector<std::pair<Settings, std::string>> searches{
      {{{"crashes", "0"}, {"freezes", "1"}, {"ticks", "3"}}, "lapse"},
      {{{"restores", "1"}, {"cuts", "1"}, {"ticks", "1"}}, "votes learned"},
      {{{"wipes", "1"}, {"hold", "4"}}, "new membership"},
      {{{"crashes", "0"}, {"twins", "1"}, {"cuts", "1"}, {"ticks", "3"}}, "refusal"},
      {{{"crashes", "0"}, {"rebuilds", "1"}, {"cuts", "1"}, {"nodes", "1"}, {"candidates", "1"}}, "lapse"},
      {{{"crashes", "0"}, {"changes", "2"}, {"ticks", "0"}, {"candidates", "1"}}, "new membership"},
      {{{"crashes", "0"}, {"nonblocking", "yes"}, {"full-disks", "yes"}}, "no majority"}};
  for (auto [settings, sight] : searches) {
    settings.emplace_back("lagging", "0");
    const check::Result result = check_with("leased-majority", settings);
    EXPECT_EQ(result.finding.verdict, check::Verdict::ok) << result.finding.why;
    EXPECT_THAT(result.seen, testing::Contains(sight));
  }
}

}  // namespace
}  // namespace tacet::lease
