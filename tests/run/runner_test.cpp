#include "tacet/runtime/runner.hpp"

#include <gmock/gmock.h>

#include <deque>

#include "run/machines.hpp"
#include "tacet/runtime/run_limits.hpp"
#include "tacet/transport/threads.hpp"

namespace tacet::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Runner, WaitsForMessagesAndTimersAfterEachRoundOfInputs) {
  run_threads(4, [](Transport& transport) {
    Runner<Coins> runner(transport);
    EXPECT_EQ(runner.machine().degree, 3);
    for (std::uint32_t round = 1; round <= 3; ++round) {
      runner.give(Coins::Mint{});
      runner.wait();
      EXPECT_EQ(runner.machine().banked, transport.rank() == 0 ? 4 * round : 0);
    }
  });
}

TEST(Runner, ReportsATimerThatIsStillSet) {
  const auto program = [](Transport& transport) {
    Runner<Coins> runner(transport, Coins::variants()[0], {.tick = std::chrono::hours(1)});
    runner.give(Coins::Mint{});
    throw Error(to_text(runner.wait_for(std::chrono::milliseconds(50)).value()));
  };
  EXPECT_THAT([&] { run_threads(1, program); }, ThrowsMessage<Error>(HasSubstr("a timer")));
}

TEST(Runner, RefusesAnAlgorithmThatNeedsABoundOnDelays) {
  const Algorithm<Coins> timed{{"timed", "", {.bounded_delay = true}}, [](const Site&) { return Coins(); }};
  const auto program = [&](Transport& transport) { Runner<Coins>(transport, timed).wait(); };
  EXPECT_THAT([&] { run_threads(1, program); }, ThrowsMessage<UsageError>(HasSubstr("bound on delays")));
}

TEST(Runner, RefusesOneWayLinksAndSendsOffTheLinks) {
  const auto run_on = [](const std::vector<std::vector<NodeId>>& neighbours) {
    run_threads(3, [&](Transport& transport) {
      Runner<Coins> runner(transport, Coins::variants()[0], {.neighbours = neighbours});
      runner.give(Coins::Mint{});
      runner.wait();
    });
  };
  const std::vector<std::vector<NodeId>> one_way{{1}, {2}, {0}};
  const std::vector<std::vector<NodeId>> path{{1}, {0, 2}, {1}};
  EXPECT_THROW(run_on(one_way), UsageError);
  EXPECT_THAT([&] { run_on(path); }, ThrowsMessage<BrokenInvariant>(HasSubstr("follows a link")));
}

// Node 0 sends node 1 three parcels. Node 1 has room for two.
struct Parcels {
  struct Parcel {
    static constexpr std::string_view kind = "parcel";
    static constexpr bool basic = true;
  };
  struct Open {
    static constexpr std::string_view kind = "open";
  };
  using Message = std::variant<Parcel>;
  using Input = std::variant<Open>;
  using Out = tacet::Out<Message>;

  static std::span<const Algorithm<Parcels>> variants() {
    static constexpr Algorithm<Parcels> all[] = {{{"parcels", ""}, [](const Site&) { return Parcels(); }}};
    return all;
  }
  static void define(Problem<Parcels>& problem) {
    problem.receive([](const Parcels& node, const Site&, NodeId, const Message&, Inputs<Parcels>& next) {
      if (node.opened < 2) next.must(Open{});
    });
    problem.eventually(
        "all arrive", [](const World<Parcels>& world) { return world.messages().empty(); },
        [](const World<Parcels>& world) { return std::to_string(world.messages().size()) + " waits"; });
  }
  void on_start(const Site& site, Out& out) {
    for (int parcel = 0; site.self == 0 && parcel < 3; ++parcel) out.send(1, Parcel{});
  }
  void on(const Site& /*site*/, Open /*open*/, Out& /*out*/) { ++opened; }

  int opened = 0;
  TACET_FIELDS(opened);
};

TEST(Runner, ABasicMessageWaitsUntilItsProblemReceivesIt) {
  run_threads(2, [](Transport& transport) {
    runtime::AnyRunner runner(transport, problem_of<Parcels>().specify({"", {{"algorithm", "parcels"}}}), {},
                              runtime::Choices());
    runner.wait();
    const runtime::RunOutcome outcome = runner.judge();
    EXPECT_EQ(outcome.broken, Property::Kind::eventually);
    if (transport.rank() != 0) return;
    EXPECT_THAT(outcome.why, HasSubstr("1 waits"));
    EXPECT_EQ(outcome.nodes.at(1), (Variables{{"opened", "2"}}));
  });
}

TEST(InputLimits, APermitThatIsGivenBackGoesToARankThatWasRefused) {
  std::deque<std::tuple<Rank, Rank, runtime::InputLimits::Notice>> network;
  std::vector<runtime::InputLimits> ranks;
  for (const Rank rank : {0, 1}) {
    ranks.emplace_back(Specification{.limits = {{"mint", 1}}},
                       [&network, rank](Rank to, auto notice) { network.emplace_back(rank, to, notice); });
  }
  const auto settle = [&] {
    for (; !network.empty(); network.pop_front()) {
      const auto [from, to, notice] = network.front();
      ranks[to].on(from, notice);
    }
  };
  ranks[0].ask(0);
  ranks[1].ask(0);
  settle();
  EXPECT_EQ(ranks[0].take_permit(), 0);
  EXPECT_EQ(ranks[1].take_permit(), std::nullopt);
  EXPECT_TRUE(ranks[1].used_up(0));
  ranks[0].give_back(0);
  settle();
  EXPECT_FALSE(ranks[1].used_up(0));
  ranks[1].ask(0);
  settle();
  EXPECT_EQ(ranks[1].take_permit(), 0);
}

}  // namespace
}  // namespace tacet::test
