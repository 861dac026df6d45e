#include <gtest/gtest.h>

#include "lease/scripted_cluster.hpp"

namespace tacet::lease {
namespace {

using Client = ScriptedCluster::Client;

constexpr Ticks unnoticed = ScriptedCluster::ticks(1000 * second);

TEST(LeaseFailures, ALostMinorityDelaysNoGrant) {
  ScriptedCluster cluster({.members = 5});
  cluster.hosts.crash(3, unnoticed);
  cluster.hosts.crash(4, unnoticed);
  const Client first = cluster.ask_and_run(0);
  const Client next = cluster.ask_and_run(1);
  EXPECT_TRUE(cluster.holds(first));
  cluster.release(first);
  cluster.run(2 * millisecond);
  EXPECT_TRUE(cluster.holds(next));
}

TEST(LeaseFailures, AHolderSurvivesTheDeathOfItsOnlyOtherVoter) {
  for (const bool rival_dies : {false, true}) {
    ScriptedCluster cluster({.askers = 1});
    cluster.partition(0, 2, 100 * millisecond);
    const Client holder = cluster.ask_and_run(0, {.name = "x", .lease = 5 * second});
    const Client rival = cluster.ask_and_run(3);
    ASSERT_EQ(cluster.agent(2).locks().at(0).claims.at(0).id, rival.id);
    cluster.hosts.crash(1, unnoticed);
    if (rival_dies) cluster.hosts.crash(3, unnoticed);
    cluster.run(60 * second);
    EXPECT_TRUE(cluster.holds(holder) && cluster.waits(rival));
  }
}

TEST(LeaseFailures, TheNextRunsOneLeaseAfterTheHoldersHostDies) {
  ScriptedCluster cluster({});
  const Client holder = cluster.ask_and_run(0);
  cluster.ask_and_run(0);  // This waiter dies too, and must not add a lease of its own.
  const Client next = cluster.ask_and_run(1);
  cluster.hosts.crash(0, unnoticed);
  cluster.run(9900 * millisecond);
  EXPECT_TRUE(cluster.waits(next));
  cluster.run(200 * millisecond);
  EXPECT_TRUE(cluster.holds(next));
  EXPECT_GT(cluster.token(next), cluster.token(holder));
}

TEST(LeaseFailures, ACutOffHolderLosesTheLockBeforeTheNextEnters) {
  ScriptedCluster cluster({});
  const Client holder = cluster.ask_and_run(0);
  const Client next = cluster.ask_and_run(1);
  cluster.partition(0, 1, 20 * second);
  cluster.partition(0, 2, 20 * second);
  cluster.run(30 * second);
  EXPECT_EQ(cluster.of(holder).outcome, Outcome::lost);
  EXPECT_TRUE(cluster.holds(next));
  EXPECT_LT(cluster.of(holder).when, cluster.of(next).when);
}

TEST(LeaseFailures, AWaiterWithoutAMajorityStandsAsideAndKeepsItsPlace) {
  ScriptedCluster cluster({.askers = 1});
  cluster.hosts.crash(2, unnoticed);
  const Client holder = cluster.ask_and_run(0);
  const Client cut_off = cluster.ask_and_run(3);
  const Client second_in_line = cluster.ask_and_run(1);
  const Client third_in_line = cluster.ask_and_run(0);
  cluster.partition(3, 1, 20 * second);
  cluster.release(holder);
  cluster.run(11 * second);
  EXPECT_TRUE(cluster.holds(second_in_line));
  cluster.run(20 * second);
  cluster.release(second_in_line);
  cluster.run();
  EXPECT_TRUE(cluster.holds(cut_off) && cluster.waits(third_in_line));
}

TEST(LeaseFailures, StalledDisksCostNoLeaseAndDelayNoGrant) {
  ScriptedCluster cluster({});
  for (NodeId host = 0; host < 3; ++host) cluster.hosts.stall_disk(host, unnoticed);
  const Client holder = cluster.ask_and_run(0);
  cluster.restart(1);
  cluster.run(60 * second);
  EXPECT_TRUE(cluster.holds(holder));
  EXPECT_TRUE(cluster.holds(cluster.ask_and_run(2, {.name = "other"})));
}

TEST(LeaseFailures, ALostReleaseIsMadeUpForWhenTheLinkReturns) {
  ScriptedCluster cluster({});
  const Client holder = cluster.ask_and_run(0);
  for (const NodeId other : {1, 2}) {
    cluster.hosts.disconnect(0, other);
    cluster.hosts.later(ScriptedCluster::ticks(second), no_node,
                        [&cluster, other] { cluster.hosts.connect(0, other); });
  }
  cluster.run();
  cluster.release(holder);
  const Client next = cluster.ask(1);
  cluster.run(1100 * millisecond);
  EXPECT_TRUE(cluster.holds(next));
}

TEST(LeaseRestarts, ARestartedVoterLetsNoSecondHolderIn) {
  ScriptedCluster cluster({});
  cluster.partition(0, 2, 60 * second);
  const Client holder = cluster.ask_and_run(0);
  cluster.restart(1);
  const Client rival = cluster.ask(2);
  cluster.run(30 * second);
  EXPECT_TRUE(cluster.holds(holder) && cluster.waits(rival));
}

TEST(LeaseRestarts, ARollingRestartKeepsTheHolderAndSoonGrantsAgain) {
  for (const bool orderly : {false, true}) {
    ScriptedCluster cluster({});
    const Client holder = cluster.ask_and_run(0);
    for (NodeId host = 0; host < 3; ++host) {
      cluster.restart(host, orderly);
      if (host == 0) cluster.adopt(holder);
      cluster.run(orderly ? 20 * millisecond : 600 * millisecond);
      EXPECT_EQ(cluster.phase(host), Phase::voting);
    }
    EXPECT_TRUE(cluster.holds(cluster.ask_and_run(1, {.name = "other"})));
    const Client next = cluster.ask(2);
    cluster.run(30 * second);
    EXPECT_TRUE(cluster.holds(holder) && cluster.waits(next));
    cluster.release(holder);
    cluster.run();
    EXPECT_GT(cluster.token(next), cluster.token(holder));
  }
}

TEST(LeaseRestarts, ACrashOfTheWholeClusterKeepsTheHolderAndDelaysOthersOneLease) {
  ScriptedCluster cluster({});
  const Client holder = cluster.ask_and_run(0);
  for (NodeId host = 0; host < 3; ++host) cluster.restart(host);
  cluster.adopt(holder);
  const Client other = cluster.ask(1, {.name = "other"});
  cluster.run(9 * second);
  EXPECT_TRUE(cluster.waits(other));
  cluster.run(1500 * millisecond);
  EXPECT_TRUE(cluster.holds(holder) && cluster.holds(other));
  EXPECT_GT(cluster.token(other), cluster.token(holder));
}

TEST(LeaseRestarts, ATicketIsNoGoodAfterItsReleaseOrItsEnd) {
  ScriptedCluster cluster({});
  const Client released = cluster.ask_and_run(0);
  const Client lapsed = cluster.ask_and_run(0, {.name = "other", .lease = second});
  cluster.restart(0);
  cluster.adopt(released);
  cluster.release(released);
  cluster.run(2 * second);
  for (const Client& client : {released, lapsed}) {
    cluster.adopt(client);
    EXPECT_EQ(cluster.of(client).outcome, Outcome::lost);
  }
}

TEST(LeaseMembership, FormsOnlyWhenAllAreUpAndThenWithinASecond) {
  ScriptedCluster cluster({.fresh = true, .token_floor = 5000});
  cluster.hosts.crash(2);
  const Client first = cluster.ask(0);
  cluster.run(200 * second);
  EXPECT_TRUE(cluster.waits(first));
  cluster.hosts.restart(2);
  cluster.run(second);
  EXPECT_TRUE(cluster.holds(first));
  EXPECT_GT(cluster.token(first), 5000);
  for (NodeId host = 0; host < 3; ++host) EXPECT_EQ(cluster.phase(host), Phase::voting);
}

TEST(LeaseMembership, ALoneMemberGrantsAtOnce) {
  ScriptedCluster cluster({.members = 1, .fresh = true});
  cluster.release(cluster.ask_and_run(0));
  cluster.restart(0, true);
  EXPECT_EQ(cluster.token(cluster.ask_and_run(0)), 2);
}

TEST(LeaseMembership, AWipedMemberWaitsOutTheLongestLeaseAndLearnsTheToken) {
  ScriptedCluster cluster({});
  cluster.partition(0, 2, second);
  const Client first = cluster.ask_and_run(0);
  cluster.release(first);
  cluster.wipe(1);
  cluster.run(59 * second);
  EXPECT_EQ(cluster.phase(1), Phase::joining);
  cluster.run(2 * second);
  cluster.hosts.crash(0);
  EXPECT_GT(cluster.token(cluster.ask_and_run(2)), cluster.token(first));
}

TEST(LeaseMembership, AWipedMajorityNeverVotes) {
  ScriptedCluster cluster({});
  for (const NodeId host : {1, 2}) {
    cluster.wipe(host);
  }
  const Client client = cluster.ask(1);
  cluster.run(200 * second);
  EXPECT_TRUE(cluster.waits(client));
  EXPECT_EQ(cluster.phase(1), Phase::joining);
}

}  // namespace
}  // namespace tacet::lease
