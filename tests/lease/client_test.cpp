// The client machine's times, which the checker's ticks are too coarse to tell apart.

#include "tacet/protocol/lease/client.hpp"

#include <gtest/gtest.h>

namespace tacet::lease {
namespace {

using Command = Claim::Command;
using Stage = Claim::Stage;

// A client that has asked at time 0.
struct LeaseClient : testing::Test {
  LeaseClient() {
    client.link_up({}, 0, out);
    client.on({}, local::Acquire{.name = "x"}, out);
    out.sends.clear();
  }

  const Claim& claim() const { return client.claims().at(1); }
  void hear(Time now, auto reply) { client.on(site_at(now), 0, std::move(reply), out); }
  void grant(Time now) {
    hear(now, local::Granted{1, {.lease = 10 * second, .token = 7, .valid_until = 10 * second}});
  }
  void wake(Time now) { client.on_timer(site_at(now), out); }
  void start(Time now) { client.on(site_at(now), Client::Start{1}, out); }
  template <class Kind>
  const Kind& sent(std::size_t index) const {
    return std::get<Kind>(out.sends.at(index).message);
  }

  Client client;
  Client::Out out;
};

TEST_F(LeaseClient, SendsTermWithASixthOfTheLeaseLeftAndKillWithASixtieth) {
  grant(0);
  start(0);
  for (const auto& [due, before, then] : {std::tuple{8'333'333'334, Command::run, Command::terminate},
                                          {9'833'333'334, Command::terminate, Command::kill}}) {
    EXPECT_EQ(client.next_due(), due);
    wake(due - 1);
    EXPECT_EQ(claim().command, before);
    wake(due);
    EXPECT_EQ(claim().command, then);
    if (then == Command::terminate) hear(due, local::Extended{1, 20 * second});
  }
  EXPECT_TRUE(out.sends.empty()) << "the lock is kept until the command is gone";
}

TEST_F(LeaseClient, StartsNoCommandAfterAPauseThatAteTheLease) {
  grant(0);
  wake(0);
  start(8'333'333'334);
  EXPECT_EQ(claim().command, Command::none);
  EXPECT_EQ(claim().stage, Stage::ended);
}

TEST_F(LeaseClient, AsksAgainForAStaleGrant) {
  grant(9 * second);
  wake(9 * second);
  EXPECT_EQ(claim().stage, Stage::waiting);
  EXPECT_EQ(sent<local::Release>(0).id, 1);
  EXPECT_EQ(sent<local::Acquire>(1).name, "x");
}

TEST_F(LeaseClient, KeepsAnOldGrantThatWasRenewedMeanwhile) {
  grant(9 * second);
  hear(9 * second, local::Extended{1, 16 * second});
  start(8 * second);
  EXPECT_EQ(claim().command, Command::run);
}

TEST_F(LeaseClient, AWaiterTakesItsPlaceToTheNextAgentButGivesItOnlyTenSeconds) {
  hear(0, local::Waiting{.id = 1, .stamp = 42});
  client.link_down(site_at(second), 0, out);
  client.link_up(site_at(2 * second), 0, out);
  EXPECT_EQ(sent<local::Acquire>(0).stamp, 42);
  client.link_down(site_at(3 * second), 0, out);
  wake((13 * second) - 1);
  EXPECT_EQ(claim().stage, Stage::waiting);
  wake(13 * second);
  EXPECT_EQ(claim().ending, local::Ending::no_agent);
}

TEST_F(LeaseClient, RefusesAGrantFromAnotherClock) {
  hear(second, local::Granted{1, {.lease = second, .token = 7, .valid_until = 100 * second}, 99 * second});
  start(second);
  EXPECT_EQ(claim().ending, local::Ending::refused);
  EXPECT_EQ(claim().command, Command::none);
}

}  // namespace
}  // namespace tacet::lease
