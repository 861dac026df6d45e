// Single rules of the echo machines, on one node with the neighbours 0 and 2.

#include <gmock/gmock.h>

#include <array>

#include "tacet/base/detail/describe.hpp"
#include "tacet/base/detail/wire.hpp"
#include "tacet/problem/termination/findings.hpp"
#include "tacet/protocol/termination/echo_deadlock.hpp"
#include "tacet/protocol/termination/echo_dynamic.hpp"
#include "tacet/protocol/termination/echo_priority.hpp"

namespace tacet::termination {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::StartsWith;

constexpr std::array<NodeId, 2> neighbours{0, 2};
constexpr Site middle{.self = 1, .neighbours = neighbours};

constexpr Wave wave(std::uint64_t round, NodeId initiator) { return {{round}, initiator}; }

template <class Message>
std::vector<std::string> take_sends(Out<Message>& out) {
  std::vector<std::string> lines;
  lines.reserve(out.sends.size());
  for (const auto& [to, message] : out.sends) lines.push_back(std::to_string(to) + " " + describe(message));
  out.sends.clear();
  return lines;
}

TEST(EchoTimeRules, OnlyAMessageReceivedInMidWaveSpoilsIt) {
  for (const auto& [criterion, echo] :
       {std::pair{EchoTime::Criterion::counter_and_flag, "0 echo wave=(1,0) sum=3 failed=true"},
        {EchoTime::Criterion::counter_alone, "0 echo wave=(1,0) sum=4 failed=false"},
        {EchoTime::Criterion::flag_alone, "0 echo wave=(1,0) sum=0 failed=true"}}) {
    EchoTime node({.criterion = criterion});
    EchoTime::Out out;
    node.tally(middle, 0, 5, 1, out);
    node.on(middle, 0, Query{wave(1, 0)}, out);
    EXPECT_THAT(take_sends(out), ElementsAre("2 query wave=(1,0)"));
    node.received(middle, 2, {}, out);
    node.on(middle, 2, Query{wave(1, 0)}, out);
    EXPECT_THAT(take_sends(out), ElementsAre(echo));
  }
}

TEST(EchoTimeRules, ALoserAsksOnceForEachWave) {
  EchoTime node({.restart = EchoTime::Restart::ask});
  EchoTime::Out out;
  node.on(middle, 0, Query{wave(1, 0)}, out);
  node.on(middle, 2, Query{wave(1, 0)}, out);
  out.clear();
  ASSERT_TRUE(node.may_start(middle));
  node.start(middle, out);
  node.on(middle, 2, EchoTime::Ask{wave(1, 0)}, out);
  EXPECT_THAT(take_sends(out), ElementsAre("0 ask wave=(1,0)"));
  EXPECT_FALSE(node.may_start(middle));
}

TEST(EchoTimeRules, MessagesDoNotGrowWithTheNetwork) {
  const EchoTime::Message echo = EchoTime::Echo{.wave = wave(1, 9'999'999), .sum = -100};
  EXPECT_LE(wire::to_bytes(echo).size(), 9);
}

TEST(EchoPriorityRules, ADisengagedNodeStillRepelsALowerWave) {
  EchoPriority node;
  EchoPriority::Out out;
  node.on(middle, 2, Query{wave(1, 2)}, out);
  node.on(middle, 0, Query{wave(1, 2)}, out);
  out.clear();
  node.on(middle, 0, Query{wave(1, 0)}, out);
  EXPECT_THAT(take_sends(out), ElementsAre("0 echo sum=0 stirred=false repelled=true highest=(1,2)"));
  EXPECT_FALSE(node.may_start(middle));
}

TEST(EchoPriorityRules, AHigherWaveWaitsForTheLowerToRetreat) {
  EchoPriority node;
  EchoPriority::Out out;
  node.on(middle, 0, Query{wave(1, 0)}, out);
  out.clear();
  node.on(middle, 2, Query{wave(1, 2)}, out);
  EXPECT_THAT(take_sends(out), IsEmpty());
  node.on(middle, 2, EchoPriority::Echo{.highest = wave(1, 2), .repelled = true}, out);
  EXPECT_THAT(take_sends(out),
              ElementsAre("0 echo sum=0 stirred=false repelled=true highest=(1,2)", "0 query wave=(1,2)"));
}

TEST(EchoDynamicRules, ANewLinkExtendsAWaveOrReplacesIt) {
  EchoDynamic node;
  EchoDynamic::Out out;
  const Site leaf{.self = 1, .neighbours = std::span(neighbours).first(1)};
  node.start(leaf, out);
  out.clear();
  node.link_up(middle, 2, out);
  EXPECT_THAT(take_sends(out), ElementsAre(StartsWith("2 query wave=(1,1)")));

  node = {};
  node.on(leaf, 0, EchoDynamic::CarrierQuery{{wave(1, 0)}}, out);
  EXPECT_THAT(take_sends(out), ElementsAre(StartsWith("0 echo wave=(1,0)")));
  node.link_up(middle, 2, out);
  EXPECT_THAT(take_sends(out),
              ElementsAre(StartsWith("0 query wave=(2,1)"), StartsWith("2 query wave=(2,1)")));
}

TEST(EchoDeadlockRules, ASleeperIsFreeIfItWaitsForAnyNodeThatMayWake) {
  EchoDeadlock node;
  EchoDeadlock::Out out;
  node.wait_for(std::array<NodeId, 1>{0});
  node.start(middle, out);
  // Node 9 is awake. 0 and 1 wait for each other, and 5 for them; 2 waits for them or, through 3, for 9.
  node.on(middle, 0, EchoDeadlock::CarrierEcho{{.wave = wave(1, 1), .sum = 1}, {0, {{0, {1}}, {5, {0}}}}},
          out);
  node.on(middle, 2, EchoDeadlock::CarrierEcho{{.wave = wave(1, 1)}, {0, {{2, {1, 3}}, {3, {9}}}}}, out);
  EXPECT_THAT(out.findings.deadlocked, testing::Optional(ElementsAre(0, 1, 5)));
  EXPECT_FALSE(out.terminated);
}

TEST(JudgesOfFindings, AcceptWhatIsTrueAndNothingElse) {
  using Nodes = std::vector<NodeId>;
  EXPECT_FALSE(model::judge_snapshot_receipt(0, 1, true));
  EXPECT_TRUE(model::judge_snapshot_receipt(0, 1, false));
  EXPECT_TRUE(model::judge_snapshot_receipt(1, 0, false));
  EXPECT_TRUE(model::judge_snapshot_receipt(1, 1, true));
  EXPECT_TRUE(model::judge_snapshot_complete(2, 1));
  EXPECT_THAT(model::deadlocked_nodes({{1}, {0}, {1, 3}, {}}, {false, false, false, true}),
              ElementsAre(0, 1));
  EXPECT_FALSE(model::judge_deadlocked(Nodes{1, 2}, Nodes{1}, Nodes{1, 2, 3}));
  EXPECT_TRUE(model::judge_deadlocked(Nodes{2}, Nodes{1}, Nodes{1, 2}));
  EXPECT_TRUE(model::judge_deadlocked(Nodes{1, 2}, Nodes{1}, Nodes{1}));
  EXPECT_FALSE(model::judge_cut_off(2, 2, 3));
  EXPECT_TRUE(model::judge_cut_off(2, 3, 3));
  EXPECT_FALSE(model::judge_election(std::vector<WaveView>{{0, no_node}, {0, 0}, {0, 1}}));
  EXPECT_TRUE(model::judge_election(std::vector<WaveView>{{0, no_node}, {0, 2}, {0, 1}}));
  EXPECT_TRUE(model::judge_election(std::vector<WaveView>{{0, no_node}, {1, no_node}}));
}

}  // namespace
}  // namespace tacet::termination
