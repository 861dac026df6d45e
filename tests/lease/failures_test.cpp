#include <gtest/gtest.h>

#include "lease/rare_runs.hpp"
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
      cluster.run(700 * millisecond);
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

TEST(LeaseRestarts, AnOrderlyStateThatIsRestoredLetsNoSecondHolderIn) {
  ScriptedCluster cluster({});
  cluster.stop(1, /*orderly=*/true);
  const std::optional<wire::Bytes> snapshot = cluster.hosts.disk(1);
  cluster.hosts.restart(1);
  cluster.run(second);
  cluster.hosts.disconnect(0, 2);
  const Client holder = cluster.ask_and_run(0, {.name = "x", .lease = 40 * second});
  cluster.replace(1, snapshot, 1);
  const Client rival = cluster.ask(2);
  cluster.run(100 * second);
  EXPECT_TRUE(cluster.holds(holder) && cluster.waits(rival));
  cluster.release(holder);
  cluster.run();
  EXPECT_GT(cluster.token(rival), cluster.token(holder));
}

TEST(LeaseRestarts, NorDoesItMisleadAnotherMemberThatRestarts) {
  ScriptedCluster cluster({.askers = 1});
  cluster.hosts.disconnect(3, 2);
  const Client holder = cluster.ask_and_run(3);
  for (const NodeId member : {0, 1}) cluster.hosts.disconnect(3, member);
  cluster.restart(0);
  cluster.replace(1, wire::to_bytes(Host::formed({"0", "1", "2"}, 1)), 1);
  for (const NodeId member : {0, 1}) cluster.hosts.disconnect(3, member);
  const Client rival = cluster.ask(2);
  cluster.run(8 * second);
  EXPECT_TRUE(cluster.holds(holder) && cluster.waits(rival));
}

// Whether the rival stays, leaves, or leaves and its voters restart.
TEST(LeaseClocks, AHolderWhoseClockStoppedIsLostWithinARenewalPeriodOfWaking) {
  for (const NodeId host : {0, 3}) {
    for (const int aftermath : {0, 1, 2, 3}) {
      ScriptedCluster cluster({.askers = 1});
      const Client holder = cluster.ask_and_run(host);
      cluster.freeze(host, 30 * second);
      const Time wakes = cluster.now() + (30 * second);
      const Client rival = cluster.ask(1);
      cluster.run(11 * second);
      ASSERT_TRUE(cluster.holds(rival));
      if (aftermath > 0) cluster.release(rival);
      for (NodeId member = 1; member < 3 && aftermath > 1; ++member) cluster.restart(member, aftermath == 2);
      cluster.on_notice = [](NodeId, const Notice& notice) {
        EXPECT_TRUE(notice.outcome != Outcome::extended || notice.token > 1);
      };
      cluster.run(30 * second);
      EXPECT_EQ(cluster.of(holder).outcome, Outcome::lost);
      EXPECT_LT(cluster.of(holder).when, wakes + (10 * second / renewals_per_lease) + (10 * millisecond));
      EXPECT_EQ(cluster.holds(rival), aftermath == 0);
    }
  }
}

TEST(LeaseClocks, NorIsItRenewedIfAVoterWasPausedWithIt) {
  ScriptedCluster cluster({});
  const Client holder = cluster.ask_and_run(0);
  cluster.freeze(0, 40 * second);
  cluster.freeze(2, 20 * second);
  const Client rival = cluster.ask(1);
  cluster.run(35 * second);
  ASSERT_TRUE(cluster.holds(rival));
  cluster.release(rival);
  cluster.hosts.crash(1);
  cluster.run(7 * second);
  EXPECT_EQ(cluster.of(holder).outcome, Outcome::lost);
}

TEST(LeaseClocks, NorOnAReceiptOfAVoterThatHasRecoveredWithoutIt) {
  for (const int restarts_again : {0, 1, 2}) {
    ScriptedCluster cluster({.askers = 1});
    EXPECT_FALSE(is_renewed_after_a_rival(cluster, [&] {
      if (restarts_again > 0) cluster.restart(1, /*orderly=*/restarts_again == 2);
    }));
  }
}

TEST(LeaseClocks, SuchAVoterAdmitsNobodyBeforeItHasWrittenThatDown) {
  ScriptedCluster cluster({});
  cluster.restart(1);
  cluster.run(100 * millisecond);
  cluster.hosts.stall_disk(1, ScriptedCluster::ticks(3 * second));
  cluster.run(second);
  cluster.hosts.crash(2);
  const Client client = cluster.ask(0);
  cluster.run(second);
  EXPECT_TRUE(cluster.waits(client));
  cluster.run(3 * second);
  EXPECT_TRUE(cluster.holds(client));
}

TEST(LeaseClocks, AReceiptPromisesNoHoldThatACrashCouldLose) {
  ScriptedCluster cluster({.members = 1});
  const Client holder = cluster.ask_and_run(0, {.name = "x", .hold_at_least = 3600 * second});
  cluster.run(5 * second);
  EXPECT_LE(cluster.of(holder).ticket.receipts.at(0).until, cluster.clock(0) + (10 * second));
}

TEST(LeaseClocks, AShortPauseCostsNothing) {
  ScriptedCluster cluster({});
  const Client holder = cluster.ask_and_run(0);
  const Client rival = cluster.ask_and_run(1);
  cluster.freeze(0, 5 * second);
  cluster.run(60 * second);
  EXPECT_TRUE(cluster.holds(holder) && cluster.waits(rival));
}

// Other names have raised the returning member's floor above the holder's token.
TEST(LeaseClocks, AVoterThatMissedTheGrantRenewsItOnceAMajorityHas) {
  for (const bool in_time : {false, true}) {
    ScriptedCluster cluster({});
    cluster.hosts.disconnect(0, 2);
    const Client holder = cluster.ask_and_run(0);
    cluster.release(cluster.ask_and_run(1, {.name = "other"}));
    cluster.run();
    cluster.hosts.connect(0, 2);
    cluster.run((in_time ? 200 : 20) * millisecond);
    cluster.hosts.crash(1);
    cluster.run(60 * second);
    EXPECT_EQ(cluster.holds(holder), in_time);
  }
}

Ask hold_for(Span span) { return {.name = "x", .wait = 0, .hold_at_least = span}; }

bool is_busy(ScriptedCluster& cluster, NodeId host) {
  const Client client = cluster.ask(host, {.name = "x", .wait = 0});
  cluster.run(3 * second);
  EXPECT_NE(cluster.of(client).outcome, Outcome::no_majority);
  return cluster.of(client).outcome == Outcome::busy;
}

TEST(LeaseHolds, AreGrantedOnlyOnceAMajorityHasWrittenThem) {
  ScriptedCluster cluster({});
  for (const NodeId host : {1, 2}) cluster.hosts.stall_disk(host, ScriptedCluster::ticks(second));
  const Client holder = cluster.ask(0, hold_for(3600 * second));
  cluster.run(900 * millisecond);
  EXPECT_TRUE(cluster.waits(holder));
  cluster.run(200 * millisecond);
  EXPECT_TRUE(cluster.holds(holder));
}

TEST(LeaseHolds, OutlastACrashOfEveryMemberAndEndOnTime) {
  for (const std::uint32_t members : {1, 3}) {
    ScriptedCluster cluster({.members = members});
    const Time start = cluster.now();
    ASSERT_TRUE(cluster.holds(cluster.ask_and_run(0, hold_for(3600 * second))));
    for (int crashes = 0; crashes < 2; ++crashes) {
      for (NodeId host = 0; host < members; ++host) cluster.hosts.crash(host);
      cluster.run(1000 * second);
      for (NodeId host = 0; host < members; ++host) cluster.hosts.restart(host);
      cluster.run(20 * second);
    }
    cluster.run(start + (3595 * second) - cluster.now());
    EXPECT_TRUE(is_busy(cluster, 0));
    cluster.run(3 * second);
    EXPECT_FALSE(is_busy(cluster, 0));
  }
}

TEST(LeaseHolds, OutlastTheReplacementOfEveryMemberInTurn) {
  ScriptedCluster cluster({});
  cluster.release(cluster.ask_and_run(0, hold_for(3600 * second)));
  for (NodeId host = 0; host < 3; ++host) {
    cluster.wipe(host);
    cluster.run(62 * second);
    ASSERT_EQ(cluster.phase(host), Phase::voting);
  }
  EXPECT_TRUE(is_busy(cluster, 1));
}

TEST(LeaseHolds, ThatEndedDuringAMembersRebootStayEnded) {
  for (const Span down : {500 * second, 2000 * second}) {
    ScriptedCluster cluster({.askers = 1});
    const Time start = cluster.now();
    cluster.ask_and_run(3, hold_for(1000 * second));
    cluster.hosts.crash(3);
    cluster.reboot(1, down);
    cluster.run(second);
    cluster.restart(2);
    cluster.run(second);
    if (down < 1000 * second) {
      EXPECT_TRUE(is_busy(cluster, 0));
      cluster.run(start + (1001 * second) - cluster.now());
    }
    EXPECT_FALSE(is_busy(cluster, 0));
  }
}

TEST(LeaseHolds, NorDoTheyReturnThroughFurtherRestarts) {
  for (const NodeId next : {1, 2}) {
    ScriptedCluster cluster({.members = 5, .askers = 1});
    cluster.ask_and_run(5, hold_for(1000 * second));
    cluster.hosts.crash(5);
    cluster.reboot(1, 2000 * second);
    cluster.run(200 * millisecond);
    for (const NodeId host : {next, 3U, 4U}) {
      cluster.restart(host);
      cluster.run(20 * second);
    }
    EXPECT_FALSE(is_busy(cluster, 0));
  }
}

TEST(LeaseHolds, OutlastARestoredDiskWhileTheOtherThatHasThemReboots) {
  ScriptedCluster cluster({.askers = 1});
  const std::optional<wire::Bytes> snapshot = cluster.hosts.disk(0);
  cluster.hosts.disconnect(3, 2);
  cluster.ask_and_run(3, hold_for(1000 * second));
  cluster.hosts.crash(3);
  cluster.reboot(1, 0);
  cluster.replace(0, snapshot, 0);
  cluster.run(20 * second);
  cluster.hosts.crash(1);
  EXPECT_TRUE(is_busy(cluster, 2));
}

TEST(LeaseHolds, OutlastRebootsOfEveryMember) {
  ScriptedCluster cluster({});
  cluster.release(cluster.ask_and_run(0, hold_for(1000 * second)));
  for (int reboots = 0; reboots < 2; ++reboots) {
    for (NodeId host = 0; host < 3; ++host) cluster.reboot(host, 0);
    cluster.run(second);
  }
  cluster.run(990 * second);
  EXPECT_TRUE(is_busy(cluster, 1));
  cluster.run(20 * second);
  EXPECT_FALSE(is_busy(cluster, 1));
}

TEST(LeaseHolds, AreGivenBackIfNothingRan) {
  ScriptedCluster cluster({});
  cluster.release(cluster.ask_and_run(0, hold_for(3600 * second)), /*unused=*/true);
  cluster.run();
  for (NodeId host = 0; host < 3; ++host) cluster.restart(host);
  cluster.run(20 * second);
  EXPECT_FALSE(is_busy(cluster, 1));
}

}  // namespace
}  // namespace tacet::lease
