// What the checker does for any stated problem: timers, each fault, and the three kinds of property.

#include "tacet/check/stated.hpp"

#include <gmock/gmock.h>

#include "check/support.hpp"
#include "tacet/check/to_trace.hpp"
#include "tacet/machine/problem.hpp"
#include "tacet/protocol/exclusion/catalogue.hpp"
#include "tacet/protocol/termination/catalogue.hpp"

namespace tacet::check {
namespace {

using testing::HasSubstr;

struct Parcel {
  static constexpr std::string_view kind = "parcel";
};
struct Receipt {
  static constexpr std::string_view kind = "receipt";
};

// Node 0 sends node 1 a parcel, which must be counted exactly once.
struct Courier {
  enum Virtue : std::uint8_t { retries = 1, filters = 2, stores = 4, all = 7 };
  using Message = std::variant<Parcel, Receipt>;
  using Out = tacet::Out<Message, bool>;
  static constexpr TimerId retry = 3;

  unsigned virtues = all;
  bool done = false;
  bool twice = false;
  TACET_FIELDS(done, twice);

  static std::span<const Algorithm<Courier>> variants() {
    static constexpr Algorithm<Courier> list[] = {
        {{"careful"}, [](const Site&) { return Courier{all}; }},
        {{"once"}, [](const Site&) { return Courier{0}; }},
        {{"unfiltered"}, [](const Site&) { return Courier{retries}; }},
        {{"forgetful"}, [](const Site&) { return Courier{retries | filters}; }},
    };
    return list;
  }

  void on_start(const Site& site, Out& out) const {
    if (site.self == 0) on_timer(site, retry, out);
  }
  void on_timer(const Site& /*site*/, TimerId id, Out& out) const {
    ensure(id == retry, "the timer that was set fires");
    out.send(1, Parcel{});
    if ((virtues & retries) != 0) out.set_timer(5, retry);
  }
  void on(const Site& /*site*/, NodeId from, Parcel /*parcel*/, Out& out) {
    twice = std::exchange(done, true) && (virtues & filters) == 0;
    if ((virtues & stores) != 0) out.store(true);
    out.send(from, Receipt{});
  }
  void on(const Site& /*site*/, NodeId /*from*/, Receipt /*receipt*/, Out& out) {
    done = true;
    out.cancel_timer(retry);
  }
  void on_restart(const Site& site, const std::optional<bool>& stored, Out& out) {
    done = stored.has_value();
    on_start(site, out);
  }

  static void define(Problem<Courier>& problem) {
    problem.nodes(2);
    problem.always("counted once", [](const Courier& node) { return !node.twice; });
    problem.eventually("done", &Courier::done);
    if (problem.flag("hopeful", "")) problem.sometimes("counted twice", &Courier::twice);
    if (problem.flag("spying", "")) {
      problem.always("one receipt at a time", [](const World<Courier>& world) {
        return std::ranges::count_if(world.messages(), [](const auto& one) { return one.to == 0; }) <= 1;
      });
    }
  }
};

// Each node keeps count of its links, and writes slowly.
struct Watcher {
  using Message = std::variant<Parcel>;
  using Input = std::variant<Receipt>;
  using Out = tacet::Out<Message, int>;

  std::size_t links = 0;
  int written = 0;
  bool lost_a_write = false;
  TACET_FIELDS(links, written, lost_a_write);

  static std::span<const Algorithm<Watcher>> variants() {
    static constexpr Algorithm<Watcher> list[] = {
        {{"watcher", "", {.links = true}}, [](const Site& site) { return Watcher{site.neighbours.size()}; }}};
    return list;
  }

  void on(const Site& /*site*/, NodeId /*from*/, Parcel /*parcel*/, Out& /*out*/) {}
  void on(const Site& /*site*/, Receipt /*input*/, Out& out) { out.store(++written); }
  void on_stored(const Site& site, Out& out) const {
    for (const NodeId peer : site.neighbours) out.send(peer, Parcel{});
  }
  void on_restart(const Site& site, const std::optional<int>& stored, Out& /*out*/) {
    links = site.neighbours.size();
    lost_a_write = !stored;
  }
  void link_up(const Site& site, NodeId /*peer*/, Out& /*out*/) {
    ensure(++links == site.neighbours.size(), "up");
  }
  void link_down(const Site& site, NodeId /*peer*/, Out& /*out*/) {
    ensure(--links == site.neighbours.size(), "down");
  }

  static void define(Problem<Watcher>& problem) {
    problem.topology("ring");
    problem.inputs([](const Watcher&, const Site&, Inputs<Watcher>& next) { next.may(Receipt{}); });
    problem.limit<Receipt>(problem.setting("writes", 1, ""));
    problem.always("one write in all", [](const World<Watcher>& world) {
      int writes = 0;
      for (NodeId node = 0; node < world.size(); ++node) writes += world[node].written;
      return writes <= 1;
    });
    problem.eventually("two links", [](const Watcher& node) { return node.links == 2; });
    problem.sometimes("one link", [](const Watcher& node) { return node.links == 1; });
  }
};

// Each fault found must also replay as written, and make a trace.
template <class M>
Finding verdict_of(const std::string& settings) {
  const std::vector families{family_for(problem_of<M>())};
  const Verification found = verify(setup_of("protocol " + settings), families);
  if (is_fault(found.result.finding.verdict)) {
    const Scenario scenario = read_scenario(scenario_of(found), "found");
    const auto model = make_model(scenario.setup, families);
    const Replay again = replay(scenario, *model);
    EXPECT_EQ(again.differences, std::vector<std::string>()) << scenario_of(found);
    EXPECT_GE(to_trace(*model, again.run, again.finding).steps.size(), again.run.steps.size());
  }
  return found.result.finding;
}

TEST(Stated, EachFaultNeedsItsRemedy) {
  using enum Verdict;
  const std::pair<const char*, Verdict> cases[] = {
      {"once", ok},
      {"once losses=1", deadlock},
      {"once duplicates=1", violation},
      {"once partitions=1", deadlock},
      {"once cuts=1", deadlock},
      {"once crashes=1", deadlock},
      {"unfiltered", violation},
      {"forgetful losses=2 duplicates=1", ok},
      {"forgetful crashes=1", deadlock},
      {"careful losses=1 duplicates=1 crashes=2 cuts=1 partitions=1", ok},
      {"careful deaths=1", deadlock},
  };
  for (const auto& [settings, verdict] : cases) {
    const Finding finding = verdict_of<Courier>(std::string("algorithm=") + settings);
    EXPECT_EQ(name_of(finding.verdict), name_of(verdict)) << settings << ": " << finding.why;
  }
}

TEST(Stated, AFaultNamesItsPropertyAndNode) {
  EXPECT_THAT(verdict_of<Courier>("algorithm=unfiltered").why,
              HasSubstr("\"counted once\" does not hold at node 1"));
  EXPECT_THAT(verdict_of<Courier>("algorithm=careful deaths=1").why,
              HasSubstr("\"done\" never comes true at node"));
}

TEST(Stated, RetryingForEverIsALivelock) {
  const Scenario scenario = read_scenario(
      "scenario 1\nmodel protocol algorithm=careful deaths=1\nboot 0\nboot 1\nkill 1\nrepeat\ntimeout 0\n",
      "text");
  const auto model = make_model(scenario.setup, std::vector{family_for(problem_of<Courier>())});
  EXPECT_EQ(replay(scenario, *model).finding.verdict, Verdict::livelock);
}

TEST(Stated, AnEmptyPassIsNoPass) {
  const Finding finding = verdict_of<Courier>("algorithm=careful hopeful=yes");
  EXPECT_EQ(finding.verdict, Verdict::incomplete);
  EXPECT_THAT(finding.why, HasSubstr("\"counted twice\" never happens"));
}

TEST(Stated, APropertySeesEvenTheMessagesThatWouldBeIgnored) {
  EXPECT_EQ(verdict_of<Courier>("algorithm=careful spying=yes").verdict, Verdict::violation);
}

TEST(Stated, LinksGoDownAndComeBack) {
  EXPECT_EQ(verdict_of<Watcher>("algorithm=watcher nodes=4 cuts=1 crashes=1").verdict, Verdict::ok);
  EXPECT_EQ(verdict_of<Watcher>("algorithm=watcher deaths=1").verdict, Verdict::deadlock);
  EXPECT_EQ(verdict_of<Watcher>("algorithm=watcher graph=0-1,1-2").verdict, Verdict::deadlock);
  EXPECT_EQ(verdict_of<Watcher>("algorithm=watcher cuts=1 writes=2").verdict, Verdict::violation);
}

TEST(Stated, ACrashLosesAWriteUnderWay) {
  const std::vector families{family_for(problem_of<Watcher>())};
  for (const std::string write : {"", "write 0\n"}) {
    const Scenario scenario =
        read_scenario("scenario 1\nmodel protocol algorithm=watcher crashes=1\nreceipt 0\n" + write +
                          "crash 0\nrestart 0\n",
                      "text");
    const auto model = make_model(scenario.setup, families);
    EXPECT_EQ(
        model->view(replay(scenario, *model).run.states.at(2 + write.size() / 8), 0).variables.back().second,
        write.empty() ? "true" : "false");
  }
}

// A user's machines get this at each check, and ours only a little of it.
TEST(Shipped, MachinesRepeatThemselvesAndListAllThatChanges) {
  Catalogue audited;
  const auto add = [&](auto variants) { audited.add(variants, Audit::yes); };
  exclusion::for_each_machine(add);
  termination::for_each_machine(add);
  const std::vector<Family> families = problem::families_for(audited, {});
  for (const AnyAlgorithm& algorithm : audited.all()) {
    const std::string line = std::string(algorithm.type->problem) +
                             " algorithm=" + std::string(algorithm.info.name) +
                             (algorithm.type->problem == "mutex" ? " nodes=2 entries=2" : " graph=0-1");
    const Finding finding = verify(setup_of(line), families).result.finding;
    EXPECT_EQ(finding.verdict, Verdict::ok) << line << ": " << finding.why;
  }
}

TEST(Shipped, ALockThatNeedsReliableLinksIsShownTo) {
  EXPECT_EQ(run("mutex algorithm=ricart-agrawala losses=1").result.finding.verdict, Verdict::deadlock);
  EXPECT_EQ(run("mutex algorithm=suzuki-kasami crashes=1").result.finding.verdict, Verdict::violation);
}

}  // namespace
}  // namespace tacet::check
