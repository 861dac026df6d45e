#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "lease/scripted_cluster.hpp"
#include "tacet/base/detail/wire.hpp"
#include "tacet/base/error.hpp"

namespace tacet::lease {
namespace {

using Client = ScriptedCluster::Client;

Ask shared() { return {.name = "x", .mode = Mode::shared}; }
Ask attempt() { return {.name = "x", .wait = 0}; }

TEST(LeaseGranting, TakesOneRoundTripAndHandsOverInOneHop) {
  ScriptedCluster cluster({.delay = sim::Delay()});
  const auto hop = static_cast<Span>(sim::Delay().mean()) * ScriptedCluster::tick_span;
  const std::uint64_t before = cluster.messages();
  const Time asked = cluster.now();
  const Client first = cluster.ask_and_run(0);
  EXPECT_EQ(cluster.of(first).when - asked, 2 * hop);

  const Client next = cluster.ask_and_run(1);
  const Time released = cluster.now();
  cluster.release(first);
  cluster.run();
  EXPECT_EQ(cluster.of(next).when - released, hop);
  cluster.release(next);
  EXPECT_EQ(cluster.messages() - before, 2 * 6);
}

TEST(LeaseGranting, ServesMembersAndAskersInOrderWithRisingTokens) {
  ScriptedCluster cluster({.askers = 2});
  std::vector<Client> line;
  for (const NodeId host : {2, 2, 0, 3, 1, 4, 0, 3}) line.push_back(cluster.ask_and_run(host));
  cluster.run(30 * second);
  Token last = 0;
  for (std::size_t turn = 0; turn < line.size(); ++turn) {
    ASSERT_TRUE(cluster.holds(line[turn])) << turn;
    for (std::size_t later = turn + 1; later < line.size(); ++later) EXPECT_TRUE(cluster.waits(line[later]));
    EXPECT_GT(cluster.token(line[turn]), last);
    last = cluster.token(line[turn]);
    cluster.release(line[turn]);
    cluster.run();
  }
}

TEST(LeaseGranting, ReadersShareAndDoNotStarveAWriter) {
  ScriptedCluster cluster({});
  const Client one = cluster.ask_and_run(0, shared());
  const Client two = cluster.ask_and_run(1, shared());
  const Client writer = cluster.ask_and_run(2);
  const Client late = cluster.ask_and_run(0, shared());
  EXPECT_TRUE(cluster.holds(one) && cluster.holds(two) && cluster.waits(writer) && cluster.waits(late));
  cluster.release(one);
  cluster.release(two);
  cluster.run();
  EXPECT_TRUE(cluster.holds(writer) && cluster.waits(late));
  EXPECT_GT(cluster.token(writer), std::max(cluster.token(one), cluster.token(two)));
  cluster.release(writer);
  cluster.run();
  EXPECT_GT(cluster.token(late), cluster.token(writer));
}

TEST(LeaseGranting, EntersWithMostOfItsLeaseAfterALongWait) {
  ScriptedCluster cluster({});
  const Client first = cluster.ask_and_run(0);
  const Client next = cluster.ask_and_run(1);
  cluster.run(3900 * millisecond);
  cluster.release(first);
  cluster.run();
  EXPECT_GT(cluster.of(next).ticket.valid_until - cluster.clock(1), 7900 * millisecond);
}

TEST(LeaseGranting, TheLeaseRunsFromTheRequestLessTheDriftMargin) {
  ScriptedCluster cluster({});
  const Time asked = cluster.clock(0);
  EXPECT_EQ(cluster.of(cluster.ask_and_run(0)).ticket.valid_until, asked + 8'460'236'886);  // 10 s / 1.182
}

TEST(LeaseGranting, ExactlyOneOfSimultaneousAttemptsWins) {
  for (std::uint64_t seed = 1; seed <= 300; ++seed) {
    const auto members = static_cast<std::uint32_t>(1 + (seed % 9));
    ScriptedCluster cluster(
        {.members = members, .askers = 2, .seed = seed, .delay = sim::Delay::exponential(1)});
    std::vector<Client> rivals;
    rivals.reserve(2 * (members + 2));
    for (NodeId host = 0; host < 2 * (members + 2); ++host)
      rivals.push_back(cluster.ask(host / 2, attempt()));
    cluster.run(80 * millisecond);
    std::size_t winners = 0;
    for (const Client& rival : rivals) {
      EXPECT_TRUE(cluster.holds(rival) || cluster.of(rival).outcome == Outcome::busy) << "seed " << seed;
      if (cluster.holds(rival)) ++winners;
    }
    ASSERT_EQ(winners, 1) << "seed " << seed;
  }
}

TEST(LeaseGranting, AnAttemptJustAfterAReleaseWins) {
  for (std::uint64_t seed = 1; seed <= 50; ++seed) {
    ScriptedCluster cluster({.seed = seed, .delay = sim::Delay::exponential(1)});
    const Client first = cluster.ask_and_run(0);
    cluster.run(3 * second);
    cluster.release(first);
    EXPECT_TRUE(cluster.holds(cluster.ask_and_run(1, attempt()))) << "seed " << seed;
  }
}

TEST(LeaseGranting, NoMajorityIsNeverCalledBusy) {
  for (const Span wait : {Span{0}, 5 * second}) {
    ScriptedCluster cluster({});
    cluster.ask_and_run(0);
    cluster.partition(1, 0, 60 * second);
    cluster.partition(1, 2, 60 * second);
    const Client cut_off = cluster.ask(1, {.name = "x", .wait = wait});
    cluster.run(second);
    const WaitView view = cluster.agent(1).waiting(cut_off.id);
    EXPECT_FALSE(view.has_majority);
    EXPECT_EQ(view.missing, only(0) | only(2));
    cluster.run(wait + 2 * second);
    EXPECT_EQ(cluster.of(cut_off).outcome, Outcome::no_majority);
  }
}

TEST(LeaseGranting, ATimedWaitNamesTheHolderAndEndsOnTime) {
  ScriptedCluster cluster({.askers = 1});
  cluster.ask_and_run(0, {.name = "x", .who = "backup"});
  const Time asked = cluster.now();
  const Client waiter = cluster.ask(3, {.name = "x", .wait = 3 * second});
  cluster.run(second);
  const WaitView view = cluster.agent(3).waiting(waiter.id);
  EXPECT_TRUE(view.has_majority);
  EXPECT_EQ(view.holder, "backup");
  cluster.run(3 * second);
  EXPECT_EQ(cluster.of(waiter).outcome, Outcome::busy);
  EXPECT_GE(cluster.of(waiter).when - asked, 3 * second);
  EXPECT_LT(cluster.of(waiter).when - asked, 3 * second + 20 * millisecond);
}

TEST(LeaseGranting, AFrozenHolderStillMakesTheLockBusy) {
  ScriptedCluster cluster({});
  cluster.ask_and_run(0);
  cluster.hosts.pause(0, ScriptedCluster::ticks(60 * second));
  const Client rival = cluster.ask(1, attempt());
  cluster.run(1200 * millisecond);
  EXPECT_EQ(cluster.of(rival).outcome, Outcome::busy);
}

TEST(LeaseGranting, HoldAtLeastOutlivesTheClientAndItsHost) {
  for (const bool host_dies : {false, true}) {
    ScriptedCluster cluster({});
    cluster.release(cluster.ask_and_run(0, {.name = "x", .hold_at_least = 300 * second}));
    if (host_dies) cluster.hosts.crash(0);
    cluster.run(295 * second);
    const Client early = cluster.ask(1, attempt());
    cluster.run(6 * second);
    EXPECT_EQ(cluster.of(early).outcome, Outcome::busy);
    EXPECT_TRUE(cluster.holds(cluster.ask_and_run(1, attempt())));
  }
}

TEST(LeaseGranting, ASlowNetworkSlowsTheLockAndNeverMakesItLookBusy) {
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    // Round trips of 0.3 to 2 s.
    const auto slowness = static_cast<Span>(550 + (seed * 85));
    ScriptedCluster cluster({.seed = seed, .slowness = slowness});
    std::vector<Client> rivals;
    rivals.reserve(3);
    for (NodeId host = 0; host < 3; ++host)
      rivals.push_back(cluster.ask(host, {.name = "x", .wait = seed % 2 == 0 ? 0 : second}));
    cluster.run(6 * second);
    const auto count = [&](Outcome outcome) {
      return std::ranges::count_if(rivals,
                                   [&](const Client& rival) { return cluster.of(rival).outcome == outcome; });
    };
    EXPECT_EQ(count(Outcome::granted) + count(Outcome::busy) + count(Outcome::no_majority), 3)
        << "seed " << seed;
    EXPECT_TRUE(count(Outcome::granted) == 1 || count(Outcome::no_majority) == 3) << "seed " << seed;
  }
  ScriptedCluster cluster({.slowness = 1600});  // 0.8 s
  const Client waiter = cluster.ask(0);
  cluster.run(60 * second);
  EXPECT_TRUE(cluster.holds(waiter));
}

TEST(LeaseGranting, StalledDisksNeverMakeAFreeLockLookBusy) {
  ScriptedCluster cluster({});
  for (NodeId host = 0; host < 3; ++host) cluster.hosts.stall_disk(host, ScriptedCluster::ticks(60 * second));
  cluster.ask_and_run(0, {.name = "x", .lease = 30 * second});
  const Client rival = cluster.ask(1, attempt());
  cluster.run(5 * second);
  EXPECT_EQ(cluster.of(rival).outcome, Outcome::no_majority);
}

TEST(LeaseGranting, IdleNamesTakeNoMemory) {
  ScriptedCluster cluster({});
  const std::size_t empty = wire::to_bytes(cluster.agent(0)).size();
  std::vector<Client> holders;
  holders.reserve(10'000);
  for (NodeId name = 0; name < 10'000; ++name)
    holders.push_back(cluster.ask(name % 3, {.name = std::to_string(name)}));
  cluster.run();
  for (const Client& holder : holders) {
    ASSERT_TRUE(cluster.holds(holder));
    cluster.release(holder);
  }
  cluster.run();
  EXPECT_LT(wire::to_bytes(cluster.agent(0)).size(), empty + 16);  // Its counters have grown.
  EXPECT_EQ(cluster.agent(0).next_tick(), never);
}

TEST(LeaseGranting, AHandOverCostsTheSameWithAThousandWaiters) {
  ScriptedCluster cluster({});
  const std::uint64_t before = cluster.messages();
  int served = 0;
  cluster.on_notice = [&](NodeId host, const Notice& event) {
    ++served;
    cluster.hosts.later(0, host, [&cluster, host, id = event.id] { cluster.release({host, id}); });
  };
  for (NodeId waiter = 0; waiter < 1000; ++waiter) cluster.ask(waiter % 3);
  cluster.run(2 * second);
  EXPECT_EQ(served, 1000);
  EXPECT_LT(cluster.messages() - before, 1000 * 11);
}

TEST(LeaseInput, RefusesWhatNoCorrectAgentOrClientSends) {
  LeasedMajority agent({.members = 3});
  Out out;
  agent.on_restart({}, {}, out);
  EXPECT_THROW(agent.on({}, Ask{.name = "x", .lease = 61 * second}, out), UsageError);
  EXPECT_THROW(agent.on({}, Ask{.name = "x", .lease = 0}, out), UsageError);
  EXPECT_THROW(agent.on({}, Adopt{Ticket{.lease = second}}, out), UsageError);
  EXPECT_THROW(agent.on({}, 1, Request{.lease = 61 * second}, out), PeerError);
  EXPECT_THROW(agent.on({}, 1, Request{.token = ~Token{0}, .lease = second}, out), PeerError);
  EXPECT_THROW(agent.on({}, 1, Request{.mode = Mode{7}, .lease = second}, out), PeerError);
  EXPECT_THROW(agent.on({}, 3, Vote{}, out), PeerError);
  EXPECT_THROW(agent.on({}, 3, Report{}, out), PeerError);
  EXPECT_TRUE(out.sends.empty());
  EXPECT_THROW(LeasedMajority({.members = 10}), UsageError);
}

}  // namespace
}  // namespace tacet::lease
