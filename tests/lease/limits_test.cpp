// The sets of faults that the manual says can give two holders. search_test.cpp has that of clocks.

#include <gtest/gtest.h>

#include "lease/rare_runs.hpp"
#include "lease/scripted_cluster.hpp"

namespace tacet::lease {
namespace {

using Client = ScriptedCluster::Client;

TEST(LeaseLimits, TwinsThatEachReachOneMemberOnlyIfThoseCannotTalk) {
  for (const bool apart : {false, true}) {
    ScriptedCluster cluster({.candidates = 1});
    cluster.hosts.disconnect(1, 2);
    for (const NodeId other : {0, 2}) cluster.hosts.disconnect(3, other);
    if (apart) cluster.hosts.disconnect(0, 1);
    cluster.replace(3, cluster.hosts.disk(2), 2);
    cluster.run(20 * second);
    const Client one = cluster.ask_and_run(2);
    const Client other = cluster.ask(3);
    cluster.run(20 * second);
    EXPECT_TRUE(cluster.holds(one));
    EXPECT_EQ(cluster.holds(other), apart);
  }
}

TEST(LeaseLimits, ACloneThatVotedWhileTheOriginalWasCutOffOnlyIfAnotherMemberRestarts) {
  for (const bool restarts : {false, true}) {
    ScriptedCluster cluster({.candidates = 1, .askers = 1});
    const Client holder = grant_through_a_clone(cluster, false);
    if (restarts) cluster.restart(0);
    cluster.hosts.disconnect(0, 4);
    cluster.hosts.disconnect(1, 2);
    cluster.hosts.connect(0, 2);
    const Client rival = cluster.ask(2);
    cluster.run(2 * second);
    EXPECT_TRUE(cluster.holds(holder));
    EXPECT_EQ(cluster.holds(rival), restarts);
  }
}

TEST(LeaseLimits, ARestoredMemberThatReachesNobodyWhoKnowsOfALongLease) {
  ScriptedCluster cluster({});
  const std::optional<wire::Bytes> snapshot = cluster.hosts.disk(1);
  cluster.hosts.disconnect(0, 2);
  const Client holder = cluster.ask_and_run(0, {.name = "x", .lease = 40 * second});
  cluster.hosts.disconnect(0, 1);
  cluster.replace(1, snapshot, 1);
  const Client rival = cluster.ask(2);
  cluster.run(11 * second);
  EXPECT_TRUE(cluster.holds(holder) && cluster.holds(rival));
}

TEST(LeaseLimits, ARestoredMemberThatReachesNobodyWhoKnowsOfAChange) {
  ScriptedCluster cluster({.members = 1, .candidates = 2});
  for (const NodeId host : {1, 2}) cluster.order(0, local::Order::Verb::add, host);
  cluster.run(second);
  const Client holder = cluster.ask_and_run(1);
  cluster.replace(0, wire::to_bytes(Host::formed({"0"}, 0)), 0);
  for (const NodeId host : {1, 2}) cluster.hosts.disconnect(0, host);
  const Client rival = cluster.ask(0);
  cluster.run(3 * second);
  EXPECT_TRUE(cluster.holds(holder) && cluster.holds(rival));
}

TEST(LeaseLimits, AMemberRestoredWithinALeaseOfItsLastRestartWhileAHolderIsPaused) {
  ScriptedCluster cluster({.askers = 1});
  const std::optional<wire::Bytes> snapshot = cluster.hosts.disk(1);
  EXPECT_TRUE(is_renewed_after_a_rival(cluster, [&] { cluster.replace(1, snapshot, 1); }));
}

TEST(LeaseLimits, ALoneMemberWhoseDiskIsRestored) {
  ScriptedCluster cluster({.members = 1, .askers = 1});
  const Client holder = cluster.ask_and_run(1);
  cluster.replace(0, wire::to_bytes(Host::formed({"0"}, 0)), 0);
  cluster.hosts.disconnect(0, 1);
  const Client rival = cluster.ask(0);
  cluster.run(3 * second);
  EXPECT_TRUE(cluster.holds(holder) && cluster.holds(rival));
}

TEST(LeaseLimits, MembersThatAllComeBackEmptyOnlyIfToldThatTheyAreNew) {
  for (const bool told : {false, true}) {
    ScriptedCluster cluster({.askers = 1, .on_loopback = false});
    const Client holder = cluster.ask_and_run(3);
    for (NodeId member = 0; member < 3; ++member) {
      cluster.wipe(member);
      cluster.hosts.disconnect(3, member);
    }
    cluster.run();
    if (told) cluster.order(0, local::Order::Verb::init);
    const Client rival = cluster.ask(1);
    cluster.run(2 * second);
    EXPECT_TRUE(cluster.holds(holder));
    EXPECT_EQ(cluster.holds(rival), told);
  }
}

TEST(LeaseLimits, OrIfTheirLongestLeaseIsShorterThanBefore) {
  ScriptedCluster cluster({.members = 1, .askers = 1, .on_loopback = false});
  const Client holder = cluster.ask_and_run(1);
  cluster.longest_lease = 2 * second;
  cluster.wipe(0);
  cluster.hosts.disconnect(0, 1);
  const Client rival = cluster.ask(0, {.name = "x", .lease = second});
  cluster.run(3 * second);
  EXPECT_TRUE(cluster.holds(holder) && cluster.holds(rival));
}

TEST(LeaseLimits, AnEmptyTwinOfEveryMemberApartFromTheOriginals) {
  ScriptedCluster cluster({.members = 2, .candidates = 2, .on_loopback = false});
  for (const NodeId original : {0, 1}) {
    for (const NodeId twin : {2, 3}) cluster.hosts.disconnect(original, twin);
    cluster.replace(original + 2, std::nullopt, original);
  }
  const Client holder = cluster.ask_and_run(0);
  const Client rival = cluster.ask(2);
  cluster.run(62 * second);
  EXPECT_TRUE(cluster.holds(holder) && cluster.holds(rival));
}

}  // namespace
}  // namespace tacet::lease
