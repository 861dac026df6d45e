// The simulator's loop and each of its faults, stepped by hand, for a typed machine and for an erased one.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <csignal>

#include "tacet/base/crash.hpp"
#include "tacet/graph/generators.hpp"
#include "tacet/sim/detail/nodes.hpp"
#include "tacet/sim/lee_scheduler.hpp"

namespace tacet::sim {
namespace {

using Log = std::vector<std::string>;

// Does as it is told, and logs what happens to it.
struct Puppet {
  struct Word {
    [[maybe_unused]] static constexpr std::string_view kind = "word";
    std::string text;
    TACET_FIELDS(text);
  };
  struct Say {
    [[maybe_unused]] static constexpr std::string_view kind = "say";
    NodeId to = 0;
    std::string text;
  };
  struct Set {
    [[maybe_unused]] static constexpr std::string_view kind = "set";
    TimerId id = 0;
    std::optional<Ticks> after;
  };
  struct Keep {
    [[maybe_unused]] static constexpr std::string_view kind = "keep";
    std::uint32_t value = 0;
  };
  using Message = std::variant<Word>;
  using Input = std::variant<Say, Set, Keep>;
  using Out = tacet::Out<Message, std::uint32_t>;

  void on(const Site&, const Say& say, Out& out) { out.send(say.to, Word{say.text}); }
  void on(const Site&, Set set, Out& out) { out.change_timer({set.id, set.after}); }
  void on(const Site&, Keep keep, Out& out) { out.store(keep.value); }
  void on(const Site& site, NodeId from, const Word& word, Out& out) {
    if (word.text == "throw") throw std::out_of_range("no such thing");
    if (word.text == "crash") std::raise(SIGFPE);
    if (word.text == "again") out.send(site.self, word);
    log.push_back(fmt::format("{} from {}", word.text, from));
  }
  void on_timer(const Site& site, TimerId id, Out&) {
    log.push_back(fmt::format("timer {} at {}", id, site.now));
  }
  void on_restart(const Site&, const std::optional<std::uint32_t>& stored, Out&) {
    log.push_back(stored ? fmt::format("restart with {}", *stored) : "restart");
  }

  Log log;
  TACET_FIELDS(log);
};

// It is also told of its links, and its disk is slow.
struct Wired : Puppet {
  void link_up(const Site& site, NodeId peer, Out&) {
    log.push_back(fmt::format("up {} of {}", peer, site.neighbours.size()));
  }
  void link_down(const Site& site, NodeId peer, Out&) {
    log.push_back(fmt::format("down {} of {}", peer, site.neighbours.size()));
  }
  void on_stored(const Site&, Out&) { log.emplace_back("stored"); }
};

// The ticks in a unit delay.
constexpr Ticks delay = 256;

template <class M>
struct Stage {
  explicit Stage(bool erased, const Layout& layout = {.nodes = 3}, Needs needs = {})
      : simulation(protocol(erased, {.name = "puppet", .needs = needs}), layout, workload) {}

  static Protocol protocol(bool erased, const Info& info) {
    if (!erased) return protocol_of<M>(info, [](const Site&) { return M(); });
    return protocol_of({info, &detail::Erased<M>::type_of(), [](const Site&) { return erase(M()); }});
  }
  Simulation* operator->() { return &simulation; }
  void give(NodeId node, const Puppet::Input& input) {
    simulation.step(node, Event::given(input), "is told");
  }
  void say(NodeId from, NodeId to, const char* text) { give(from, Puppet::Say{to, text}); }
  const Log& log(NodeId node) const { return simulation.machine<M>(node).log; }
  std::string failure_of(NodeId from, NodeId to, const char* text) {
    simulation.attempt([&] {
      simulation.start();
      say(from, to, text);
      simulation.run();
    });
    return simulation.failure();
  }

  AnyWorkload workload;
  Simulation simulation;
};

class Loop : public testing::TestWithParam<bool> {};
INSTANTIATE_TEST_SUITE_P(Simulation, Loop, testing::Bool(),
                         [](const auto& test) { return test.param ? "erased" : "typed"; });

TEST_P(Loop, KeepsSixteenTimersApart) {
  Stage<Puppet> stage(GetParam(), {.nodes = 1}, {.clock = true});
  stage->start();
  for (const Puppet::Set set : {Puppet::Set{15, 30}, {0, 20}, {3, 10}, {7, 5}, {0, 40}, {7, std::nullopt}})
    stage.give(0, set);
  stage->run();
  EXPECT_EQ(stage.log(0), (Log{"timer 3 at 10", "timer 15 at 30", "timer 0 at 40"}));
}

TEST_P(Loop, RunsTimersOnEachNodesOwnClock) {
  Stage<Puppet> stage(GetParam(), {.nodes = 2, .machine_ticks = 1000}, {.clock = true});
  stage->clock(1) = {.offset = 7, .drift_ppm = 250'000};
  stage->start();
  for (const NodeId node : {0, 1}) stage.give(node, Puppet::Set{0, 100'000});
  ASSERT_TRUE(stage->step());
  EXPECT_EQ(stage->now(), 80);
  EXPECT_EQ(stage->time_of(1, 100'007), 80);
  stage->run();
  EXPECT_EQ(stage->now(), 100);
  EXPECT_EQ(stage.log(0), Log{"timer 0 at 100000"});
  EXPECT_EQ(stage.log(1), Log{"timer 0 at 100007"});
}

TEST_P(Loop, DeliversOwnMessagesAtOnceExceptUnderLeesScheduler) {
  Stage<Puppet> timed(GetParam());
  timed->start();
  timed.say(1, 1, "hello");
  EXPECT_EQ(timed.log(1), Log{"hello from 1"});
  EXPECT_EQ(timed->sent()[0], 1);
  EXPECT_FALSE(timed->step());

  Random random(1);
  LeeScheduler scheduler(3, false, random);
  Stage<Puppet> lee(GetParam(), {.nodes = 3, .scheduler = &scheduler});
  lee->start();
  lee.say(1, 1, "hello");
  EXPECT_EQ(lee.log(1), Log{});
  lee->run();
  EXPECT_EQ(lee.log(1), Log{"hello from 1"});
  EXPECT_THROW(lee->attempt([&] { lee.give(0, Puppet::Set{0, 1}); }), UsageError);
}

TEST_P(Loop, KeepsOrderOnlyOnFifoLinks) {
  for (const bool fifo : {false, true}) {
    Stage<Puppet> stage(GetParam(), {.nodes = 2, .fifo = fifo, .delay = Delay::exponential(1)});
    stage->start();
    for (const char* text : {"a", "b", "c", "d", "e", "f", "g", "h"}) stage.say(0, 1, text);
    stage->run();
    EXPECT_EQ(stage.log(1).size(), 8);
    EXPECT_EQ(std::ranges::is_sorted(stage.log(1)), fifo);
  }
}

TEST_P(Loop, LosesDuplicatesAndPostponesAMessage) {
  Stage<Puppet> stage(GetParam());
  stage->start();
  stage.say(0, 1, "lost");
  stage->lose(*stage->in_flight().at(0));
  stage.say(0, 1, "late");
  stage->postpone(*stage->in_flight().at(0), 5 * delay);
  stage.say(0, 2, "twice");
  stage->duplicate(*std::ranges::max(stage->in_flight(), {}, &Pending::to), 2 * delay);
  stage->run_for(3 * delay);
  EXPECT_EQ(stage.log(1), Log{});
  stage.say(0, 1, "prompt");
  stage->run();
  EXPECT_EQ(stage.log(1), (Log{"prompt from 0", "late from 0"}));
  EXPECT_EQ(stage.log(2), (Log{"twice from 0", "twice from 0"}));
}

TEST_P(Loop, LosesAndDuplicatesAtRandom) {
  const auto arrivals = [](Noise noise) {
    Stage<Puppet> stage(GetParam());
    stage->noise = noise;
    stage->start();
    for (int i = 0; i < 1000; ++i) stage.say(0, 1, "x");
    stage->run();
    return static_cast<double>(stage.log(1).size());
  };
  EXPECT_NEAR(arrivals({.loss = 0.3}), 700, 50);
  EXPECT_NEAR(arrivals({.lateness = 0.2, .longest = delay}), 1125, 50);
}

TEST_P(Loop, CutsALinkWithWhatIsOnItAndTellsBothEnds) {
  const graph::Graph ring = graph::ring(4);
  Stage<Wired> stage(GetParam(), {.graph = &ring}, {.links = true});
  stage->start();
  stage.say(0, 1, "gone");
  stage->disconnect(0, 1);
  stage->connect(0, 1);
  stage->connect(1, stage->add_node());
  stage.say(0, 1, "kept");
  stage.say(4, 1, "new");
  stage->run();
  EXPECT_EQ(stage.log(0), (Log{"down 1 of 1", "up 1 of 2"}));
  EXPECT_EQ(stage.log(1), (Log{"down 0 of 1", "up 0 of 2", "up 4 of 3", "kept from 0", "new from 4"}));
}

TEST_P(Loop, TellsOfABrokenLinkLate) {
  Stage<Wired> stage(GetParam(), {.nodes = 2, .unlinked = true});
  stage->start();
  stage.say(0, 1, "too early");
  stage->connect(0, 1);
  stage.say(0, 1, "farewell");
  stage->crash(0, 10 * delay);
  stage.say(1, 0, "unheard");
  stage->run_for(2 * delay);
  EXPECT_EQ(stage.log(1), (Log{"up 0 of 0", "farewell from 0"}));
  stage->restart(0);
  stage->run();
  EXPECT_EQ(stage.log(0), (Log{"restart", "up 1 of 0"}));
  EXPECT_EQ(stage.log(1), (Log{"up 0 of 0", "farewell from 0", "down 0 of 0", "up 0 of 0"}));
}

TEST_P(Loop, BlocksOneWayInSilence) {
  Stage<Wired> stage(GetParam());
  stage->start();
  stage->block(0, 1, delay);
  stage.say(0, 1, "blocked");
  stage.say(1, 0, "open");
  stage->run_for(delay);
  stage.say(0, 1, "healed");
  stage->run();
  EXPECT_EQ(stage.log(0), Log{"open from 1"});
  EXPECT_EQ(stage.log(1), Log{"healed from 0"});
}

TEST_P(Loop, LosesOrKeepsWhatMeetsAPartition) {
  for (const bool waits : {false, true}) {
    Stage<Wired> stage(GetParam());
    stage->noise.waiting = waits ? 1 : 0;
    stage->start();
    stage->partition({true, false, false}, 5 * delay);
    stage.say(0, 1, "across");
    stage.say(2, 1, "within");
    stage->run_for(4 * delay);
    EXPECT_EQ(stage.log(1), Log{"within from 2"});
    stage->run();
    EXPECT_EQ(stage.log(1).back(), waits ? "across from 0" : "within from 2");
  }
}

TEST_P(Loop, RestartsWithOnlyWhatWasStored) {
  Stage<Puppet> stage(GetParam());
  stage->start();
  stage.say(0, 0, "forgotten");
  stage.give(0, Puppet::Keep{42});
  stage.give(0, Puppet::Set{2, 9 * delay});
  stage.say(1, 0, "unheard");
  stage->crash(0);
  EXPECT_FALSE(stage->up(0));
  stage->run_for(2 * delay);
  stage->restart(0);
  stage->run();
  EXPECT_EQ(stage.log(0), Log{"restart with 42"});
  stage->crash(0);
  stage->disk(0).reset();
  stage->restart(0);
  EXPECT_EQ(stage.log(0), Log{"restart"});
}

TEST_P(Loop, MayLoseASlowWriteUntilItIsConfirmed) {
  std::set<std::string> found;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Stage<Wired> stage(GetParam(), {.nodes = 1, .seed = seed});
    stage->start();
    stage->stall_disk(0, 10 * delay);
    stage.give(0, Puppet::Keep{1});
    stage->run_for(10 * delay);
    EXPECT_EQ(stage.log(0), Log{});
    stage->run();
    EXPECT_EQ(stage.log(0), Log{"stored"});
    stage.give(0, Puppet::Keep{2});
    stage->crash(0);
    stage->restart(0);
    stage->run();
    found.insert(stage.log(0).begin(), stage.log(0).end());
  }
  EXPECT_EQ(found, (std::set<std::string>{"restart with 1", "restart with 2"}));
}

TEST_P(Loop, KeepsEverythingInOrderThroughAPause) {
  Stage<Wired> stage(GetParam(), {.nodes = 3}, {.clock = true});
  stage->start();
  stage.give(1, Puppet::Set{0, 2 * delay});
  stage.say(0, 1, "waits");
  stage->pause(1, 4 * delay);
  stage->disconnect(1, 2);
  stage->run_for(3 * delay);
  EXPECT_EQ(stage.log(1), Log{});
  stage->run();
  EXPECT_EQ(stage.log(1), (Log{"down 2 of 0", "waits from 0", "timer 0 at 1024"}));
}

TEST_P(Loop, NamesTheNodeAndTheHandlerThatFail) {
  const auto failure = [](NodeId to, const char* text) {
    return Stage<Puppet>(GetParam()).failure_of(0, to, text);
  };
  EXPECT_EQ(failure(2, "fine"), "");
  EXPECT_EQ(failure(2, "throw"),
            "node 2, in its handler for the message 'word': an exception: no such thing");
  EXPECT_EQ(failure(3, "far"),
            "node 0, in its handler for an input: it sends to node 3, but the nodes are 0 to 2");
  EXPECT_NE(failure(1, "again").find("a node stops sending to itself"), std::string::npos);

  const graph::Graph ring = graph::ring(1000);
  EXPECT_EQ(Stage<Puppet>(GetParam(), {.graph = &ring}, {.links = true}).failure_of(0, 2, "far"),
            "node 0, in its handler for an input: it sends to node 2, which is not its neighbour");
}

TEST_P(Loop, ReportsACrashWithTheScheduleSoFar) {
  catch_crashes();
  model::Trace trace;
  EXPECT_EQ(Stage<Puppet>(GetParam(), {.nodes = 2, .trace = &trace}).failure_of(0, 1, "crash"),
            "node 1, in its handler for the message 'word': crashed with SIGFPE (a division by zero)");
  const std::string steps = last_steps(trace, 1);
  EXPECT_TRUE(steps.starts_with("  (1 earlier steps)\n      1.000  node 1: gets word")) << steps;
}

}  // namespace
}  // namespace tacet::sim
