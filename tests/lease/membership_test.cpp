#include <gmock/gmock.h>

#include "lease/rare_runs.hpp"
#include "lease/scripted_cluster.hpp"

namespace tacet::lease {
namespace {

using Client = ScriptedCluster::Client;
using Result = local::Answer::Result;
using Verb = local::Order::Verb;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(LeaseForming, NeedsAllToBeUpAndOnLoopbackThenTakesUnderASecond) {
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

TEST(LeaseForming, AStandaloneAgentGrantsAtOnce) {
  ScriptedCluster cluster({.members = 1, .fresh = true, .standalone = true});
  cluster.release(cluster.ask_and_run(0));
  cluster.restart(0, true);
  EXPECT_EQ(cluster.token(cluster.ask_and_run(0)), 2);
}

TEST(LeaseForming, WaitsOutTheLongestLeaseUnlessToldThatItIsNew) {
  for (const std::uint32_t members : {1, 3}) {
    for (const bool told : {false, true}) {
      ScriptedCluster cluster({.members = members, .fresh = true, .on_loopback = false});
      if (told) cluster.order(members - 1, Verb::init);
      const Client first = cluster.ask(0);
      cluster.run(told ? second : 59 * second);
      EXPECT_EQ(cluster.holds(first), told);
      cluster.run(3 * second);
      EXPECT_TRUE(cluster.holds(first));
    }
  }
}

TEST(LeaseForming, ALoneMemberThatIsToldLateThatItIsNewCanGrow) {
  ScriptedCluster cluster({.members = 1, .candidates = 1, .fresh = true, .on_loopback = false});
  cluster.run(5 * second);
  cluster.order(0, Verb::init);
  cluster.order(0, Verb::add, 1);
  cluster.run(second);
  EXPECT_EQ(cluster.phase(1), Phase::voting);
}

TEST(LeaseForming, TheWordThatItIsNewDoesNotOutliveTheCluster) {
  ScriptedCluster cluster({.fresh = true, .on_loopback = false});
  cluster.order(0, Verb::init);
  cluster.run(second);
  for (const NodeId host : {2, 1, 0}) {
    cluster.wipe(host);
    cluster.run(second);
    if (host == 0) continue;
    cluster.order(host, Verb::init);
    EXPECT_EQ(cluster.answers.back().result, Result::refused);
  }
  const Client first = cluster.ask(0);
  cluster.run(57 * second);
  EXPECT_TRUE(cluster.waits(first));
  cluster.run(5 * second);
  EXPECT_TRUE(cluster.holds(first));
}

TEST(LeaseSeats, AWipedMemberWaitsOutTheLongestLeaseAndLearnsTheToken) {
  ScriptedCluster cluster({});
  cluster.partition(0, 2, second);
  const Client first = cluster.ask_and_run(0);
  cluster.release(first);
  cluster.run(2 * second);
  cluster.wipe(1);
  cluster.run(59 * second);
  EXPECT_EQ(cluster.phase(1), Phase::joining);
  cluster.run(2 * second);
  cluster.hosts.crash(0);
  EXPECT_GT(cluster.token(cluster.ask_and_run(2)), cluster.token(first));
}

TEST(LeaseSeats, AWipedMajorityNeverVotes) {
  ScriptedCluster cluster({});
  for (const NodeId host : {1, 2}) cluster.wipe(host);
  const Client client = cluster.ask(1);
  cluster.run(200 * second);
  EXPECT_TRUE(cluster.waits(client));
  EXPECT_EQ(cluster.phase(1), Phase::joining);
}

TEST(LeaseSeats, EitherOfTwoMembersCanBeReplaced) {
  ScriptedCluster cluster({.members = 2});
  cluster.wipe(0);
  cluster.run(62 * second);
  EXPECT_TRUE(cluster.holds(cluster.ask_and_run(0)));
}

TEST(LeaseSeats, ATwinIsRefusedAndTheRightfulMemberGoesOn) {
  for (const bool empty : {false, true}) {
    ScriptedCluster cluster({.candidates = 1});
    cluster.replace(3, empty ? std::nullopt : cluster.hosts.disk(2), 2);
    const Client twins = cluster.ask(3, {.name = "other"});
    cluster.run(200 * second);
    EXPECT_EQ(cluster.phase(3), Phase::refused);
    EXPECT_TRUE(cluster.waits(twins));
    cluster.hosts.crash(1);
    EXPECT_TRUE(cluster.holds(cluster.ask_and_run(2)));
  }
}

TEST(LeaseSeats, AMemberWhoseCloneVotedInItsAbsenceLearnsThoseVotes) {
  for (const bool by_hearsay : {false, true}) {
    ScriptedCluster cluster({.candidates = 1, .askers = 1});
    const Client holder = grant_through_a_clone(cluster, by_hearsay);
    cluster.hosts.connect(2, 1);
    const Client rival = cluster.ask(2);
    cluster.run(5 * second);
    EXPECT_TRUE(cluster.holds(holder) && cluster.waits(rival));
  }
}

TEST(LeaseSeats, ANonVotingAgentCountsNoVoteOfAMemberThatTheOthersHaveACloneFor) {
  for (const bool clone_dies : {false, true}) {
    ScriptedCluster cluster({.candidates = 1, .askers = 1});
    cluster.replace(3, cluster.hosts.disk(2), 2);
    for (const NodeId other : {0, 1, 3}) cluster.hosts.disconnect(2, other);
    for (const NodeId other : {0, 3}) cluster.hosts.disconnect(4, other);
    cluster.run(100 * millisecond);
    if (clone_dies) cluster.stop(3, false);
    EXPECT_TRUE(cluster.waits(cluster.ask_and_run(4)));
  }
}

TEST(LeaseSeats, AMemberThatWasReplacedIsRefusedOnItsReturn) {
  ScriptedCluster cluster({.candidates = 1});
  for (const NodeId other : {0, 1, 3}) cluster.hosts.disconnect(2, other);
  cluster.replace(3, std::nullopt, 2);
  cluster.run(62 * second);
  ASSERT_EQ(cluster.phase(3), Phase::voting);
  cluster.hosts.connect(2, 0);
  const Client old = cluster.ask(2);
  cluster.run(10 * second);
  EXPECT_EQ(cluster.node(2).refusal(), Verdict::replaced);
  EXPECT_TRUE(cluster.waits(old) && cluster.holds(cluster.ask_and_run(3)));
}

TEST(LeaseSeats, AMemberOfAnotherClusterIsRefused) {
  ScriptedCluster cluster({});
  Stored foreign = Host::formed({"0", "1", "2"}, 2);
  foreign.membership.cluster += 2;
  cluster.replace(2, wire::to_bytes(foreign), 2);
  const Client stranger = cluster.ask(2);
  cluster.run(200 * second);
  EXPECT_EQ(cluster.node(0).links().at(2).verdict, Verdict::foreign);
  EXPECT_TRUE(cluster.waits(stranger) && cluster.holds(cluster.ask_and_run(0)));
}

TEST(LeaseChanges, GrowAndShrinkWithNoHolderStoppedAndNoGrantDelayed) {
  for (const std::uint32_t members : {1, 3}) {
    ScriptedCluster cluster({.members = members, .candidates = 2, .askers = 1});
    const NodeId asker = members + 2;
    const Client holder = cluster.ask_and_run(0);
    const Client rival = cluster.ask_and_run(asker);
    for (const auto& [verb, host] :
         {std::pair{Verb::add, members}, {Verb::add, members + 1}, {Verb::remove, 0U}, {Verb::remove, 1U}}) {
      cluster.order(host == 1 ? asker : 0, verb, host);
      const Client other = cluster.ask_and_run(asker, {.name = "other"});
      EXPECT_TRUE(cluster.holds(other));
      cluster.release(other);
      cluster.run(15 * second);
      EXPECT_EQ(cluster.answers.back().result, Result::done);
      EXPECT_TRUE(cluster.holds(holder) && cluster.waits(rival));
    }
    EXPECT_EQ(cluster.phase(0), Phase::non_voting);
    EXPECT_EQ(cluster.node(asker).membership().seats.size(), members);
    cluster.release(holder);
    cluster.run();
    EXPECT_GT(cluster.token(rival), cluster.token(holder));
  }
}

TEST(LeaseChanges, AHolderSurvivesAnAdditionWhileAMemberIsDown) {
  ScriptedCluster cluster({.candidates = 1});
  cluster.hosts.crash(2);
  const Client holder = cluster.ask_and_run(0);
  cluster.release(cluster.ask_and_run(1, {.name = "other"}));
  cluster.order(1, Verb::add, 3);
  cluster.run(30 * second);
  cluster.order(3, Verb::remove, 2);
  cluster.run(30 * second);
  EXPECT_THAT(addresses_in(cluster.node(0).membership()), ElementsAre("0", "1", "3"));
  EXPECT_TRUE(cluster.holds(holder));
}

TEST(LeaseChanges, ThatRaceAllTakeEffectOneAtATime) {
  for (std::uint64_t seed = 1; seed <= 50; ++seed) {
    ScriptedCluster cluster({.candidates = 2, .seed = seed, .delay = sim::Delay::exponential(1)});
    cluster.order(0, Verb::add, 3);
    cluster.order(1, Verb::add, 4);
    cluster.order(2, Verb::remove, 0);
    cluster.run(10 * second);
    ASSERT_THAT(addresses_in(cluster.node(1).membership()), ElementsAre("1", "2", "3", "4"))
        << "seed " << seed;
    EXPECT_EQ(std::ranges::count(cluster.answers, Result::done, &local::Answer::result), 3);
  }
}

// It comes back empty, or with its disk from when it was alone, and its --peers names nobody else.
TEST(LeaseChanges, ALoneFounderThatForgetsThemDoesNotVoteAlone) {
  for (const bool empty : {false, true}) {
    ScriptedCluster cluster({.members = 1, .candidates = 2});
    for (const NodeId host : {1, 2}) cluster.order(0, Verb::add, host);
    cluster.run(second);
    const Client holder = cluster.ask_and_run(1);
    cluster.dials_strictly = true;
    for (const NodeId host : {1, 2}) cluster.hosts.disconnect(0, host);
    cluster.replace(0, empty ? std::nullopt : std::optional(wire::to_bytes(Host::formed({"0"}, 0))), 0);
    const Client rival = cluster.ask(0);
    cluster.run(200 * millisecond);
    for (const NodeId host : {1, 2}) cluster.hosts.connect(0, host);
    cluster.run(5 * second);
    for (const NodeId host : {1, 2}) cluster.partition(0, host, 5 * second);
    cluster.run(70 * second);
    EXPECT_TRUE(cluster.holds(holder) && cluster.waits(rival));
    EXPECT_EQ(cluster.node(0).membership(), cluster.node(1).membership());
  }
}

TEST(LeaseChanges, NorDoesItFoundAClusterOnceRemovedAndWiped) {
  ScriptedCluster cluster({.members = 1, .candidates = 1});
  cluster.order(0, Verb::add, 1);
  cluster.order(0, Verb::remove, 0);
  cluster.run(second);
  const Client holder = cluster.ask_and_run(1);
  cluster.dials_strictly = true;
  cluster.wipe(0);
  const Client rival = cluster.ask(0);
  cluster.run(70 * second);
  EXPECT_TRUE(cluster.holds(holder) && cluster.waits(rival));
  EXPECT_TRUE(cluster.node(1).dials("0"));
}

TEST(LeaseChanges, AndRestoredItWaitsAsLongAsTheMembersThatItFindsWould) {
  ScriptedCluster cluster({.members = 1, .candidates = 2, .askers = 1});
  for (const NodeId host : {1, 2}) cluster.order(0, Verb::add, host);
  cluster.run(second);
  cluster.hosts.disconnect(3, 2);
  const Client holder = cluster.ask_and_run(3);
  cluster.replace(0, wire::to_bytes(Host::formed({"0"}, 0)), 0);
  for (const NodeId host : {1, 3}) cluster.hosts.disconnect(0, host);
  const Client rival = cluster.ask(0);
  cluster.run(7 * second);
  EXPECT_TRUE(cluster.holds(holder) && cluster.waits(rival));
}

// Restarts member 0 as one that alone has accepted the addition of host 3.
void leave_half_added(ScriptedCluster& cluster) {
  Stored disk = Host::formed({"0", "1", "2"}, 0);
  const Seat added{"3", cluster.agent(3).config().run};
  disk.acceptor = {.promised = {1, 1}, .accepted = {1, 1}, .value = disk.membership.with(added)};
  cluster.replace(0, wire::to_bytes(disk), 0);
}

TEST(LeaseChanges, OneLeftHalfMadeIsFinished) {
  ScriptedCluster cluster({.candidates = 1});
  leave_half_added(cluster);
  cluster.run(5 * second);
  EXPECT_THAT(addresses_in(cluster.node(1).membership()), ElementsAre("0", "1", "2", "3"));
}

TEST(LeaseChanges, OneLeftHalfMadeIsDroppedIfItsNewMemberIsGone) {
  ScriptedCluster cluster({.candidates = 1});
  leave_half_added(cluster);
  cluster.hosts.crash(3);
  cluster.run(5 * second);
  cluster.wipe(2);
  cluster.run(62 * second);
  EXPECT_THAT(addresses_in(cluster.node(1).membership()), ElementsAre("0", "1", "2"));
  EXPECT_EQ(cluster.phase(2), Phase::voting);
}

TEST(LeaseChanges, OneLeftHalfMadeIsNotFinishedIfThatWouldCostTheMajority) {
  ScriptedCluster cluster({.candidates = 1});
  leave_half_added(cluster);
  cluster.hosts.crash(3);
  cluster.wipe(2);
  cluster.run(100 * second);
  EXPECT_TRUE(cluster.holds(cluster.ask_and_run(1)));
  cluster.order(1, Verb::remove, 2);
  cluster.run(21 * second);
  EXPECT_THAT(cluster.answers.back().remark, HasSubstr("waits for these members, with their state: 2 3"));
  cluster.hosts.restart(3);
  cluster.run(100 * second);
  for (NodeId host = 0; host < 4; ++host) EXPECT_EQ(cluster.phase(host), Phase::voting);
}

TEST(LeaseChanges, LeaveNoLockHeldThatANonVotingAgentReleasedMeanwhile) {
  for (Span moment = 0; moment < 10 * millisecond; moment += millisecond / 4) {
    ScriptedCluster cluster({.candidates = 1, .askers = 1});
    const Client holder = cluster.ask_and_run(4);
    cluster.order(0, Verb::add, 3);
    cluster.run(moment);
    cluster.release(holder);
    const Client next = cluster.ask(4);
    cluster.run(200 * millisecond);
    EXPECT_TRUE(cluster.holds(next)) << moment;
  }
}

TEST(LeaseChanges, ThatWouldCostTheMajorityAreNotMade) {
  ScriptedCluster cluster({.candidates = 1});
  cluster.hosts.crash(2);
  cluster.hosts.crash(3);
  cluster.order(0, Verb::remove, 1);
  cluster.order(0, Verb::add, 3);
  cluster.order(0, Verb::remove, 7);
  cluster.run(30 * second);
  ASSERT_EQ(cluster.answers.size(), 3);
  EXPECT_THAT(cluster.answers[0].remark, HasSubstr("not a member"));
  EXPECT_THAT(cluster.answers[1].remark, HasSubstr("first remove the members that are down"));
  EXPECT_THAT(cluster.answers[2].remark, HasSubstr("no agent answers"));
  EXPECT_EQ(cluster.node(0).membership().version, 0);
}

}  // namespace
}  // namespace tacet::lease
