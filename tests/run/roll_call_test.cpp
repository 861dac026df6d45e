#include "tacet/protocol/peer/roll_call.hpp"

#include <gmock/gmock.h>

namespace tacet::peer {
namespace {

using Parents = std::map<NodeId, NodeId>;

TEST(RollCall, TheTreeIsTheVerdictsOnceALaterWaveHasOverwrittenTheWinners) {
  const auto tree_with = [](NodeId initiator, NodeId parent) {
    RollCall roll;
    roll.add({.from = {0}, .initiator = 0});
    roll.add({.from = {1}, .initiator = 0, .parent = 2, .informant = 0});
    roll.add({.from = {2}, .initiator = initiator, .parent = parent, .informant = 1});
    return roll.tree();
  };
  const Parents by_verdict{{0, no_node}, {1, 0}, {2, 1}};
  EXPECT_EQ(tree_with(0, 0), (Parents{{0, no_node}, {1, 2}, {2, 0}}));
  EXPECT_EQ(tree_with(2, no_node), by_verdict);
  EXPECT_EQ(tree_with(0, 1), by_verdict) << "a cycle";
  EXPECT_EQ(tree_with(0, 9), by_verdict) << "a parent that left";
}

TEST(RollCall, ARestartedPeerDoesNotAnswerForItsLastLife) {
  const Identity self{0};
  const Identity before{1, 7};
  const Identity after{1, 8};
  RollCall roll;
  roll.add({.from = self, .links = {after}, .acquaintances = {.known = {before, after}}});
  EXPECT_TRUE(std::holds_alternative<RollCall::Pending>(roll.result(self)));
  roll.add({.from = after, .links = {self}, .acquaintances = {.known = {self}}});
  EXPECT_THAT(std::get<Failure>(roll.result(self)).missing, testing::ElementsAre(1));
  roll.add({.from = before});
  EXPECT_EQ(std::get<Failure>(roll.result(self)).reason, "two peers have the id 1");
}

}  // namespace
}  // namespace tacet::peer
