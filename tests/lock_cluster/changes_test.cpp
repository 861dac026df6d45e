// `tacet member add` and `remove`.

#include <array>
#include <atomic>

#include "lock_cluster/cluster_test.hpp"

namespace tacet::lock::test {
namespace {

class Changes : public ClusterTest {
 protected:
  void add(int member, int through) {
    addresses.push_back(reserve_address());
    agents.resize(member + 1);
    start(member);
    EXPECT_EQ(run(tacet(through, {"member", "add", addresses[member]})), 0);
  }

  void remove(int member, int through) {
    EXPECT_EQ(run(tacet(through, {"member", "remove", addresses[member]})), 0);
  }

  static Words members_of(int member) {
    Words listed;
    for (const MemberStatus& seat : inspect(socket(member)).members) listed.push_back(seat.address);
    return listed;
  }

  // Three grow to five and lose the first two, while threads contend on the third, which also has a long
  // holder.
  void grow_and_lose(const std::function<void(int)>& lose) {
    form(3);
    Process job(holder(2, {"--lease", "4", "long"}));
    ASSERT_TRUE(job.prints("token"));
    std::atomic<int> inside = 0;
    std::atomic<int> grants = 0;
    std::atomic<std::uint64_t> last_token = 0;
    std::vector<std::jthread> load;
    const auto contend_on = [&](int member) {
      load.emplace_back([&, member](const std::stop_token& token) {
        for (LockClient client(socket(member)); !token.stop_requested(); ++grants) {
          // Under a lease, which is what a grant would cost if it had to wait for the dead.
          const std::optional<Hold> hold = client.try_acquire_for("x", 8s);
          ASSERT_TRUE(hold);
          EXPECT_EQ(++inside, 1);
          EXPECT_LT(last_token.exchange(hold->token()), hold->token());
          std::this_thread::sleep_for(1ms);
          --inside;
        }
      });
    };
    const auto await_grants = [&] {
      EXPECT_TRUE(eventually([&, goal = grants + 100] { return grants >= goal; }));
    };
    contend_on(2);
    contend_on(2);
    for (const int member : {3, 4}) {
      await_grants();
      add(member, member - 3);
      contend_on(member);
    }
    for (const int member : {0, 1}) {
      await_grants();
      lose(member);
    }
    // The holder now lives on renewals by the last members alone.
    EXPECT_EQ(run(lock(4, {"-w", "4", "long", "true"})), 1);
    await_grants();
    load.clear();
    write_file("go", "");
    EXPECT_EQ(job.wait(), 0);
  }
};

TEST_F(Changes, ThreeGrowToFiveAndTwoOfTheFirstAreRemoved) {
  grow_and_lose([&](int member) {
    remove(member, member == 0 ? 0 : 3);
    EXPECT_EQ(run(lock(member, {"-w", "30", "y", "true"})), 0);  // As a non-voting agent.
    stop(member);
  });
  EXPECT_THAT(members_of(2), testing::UnorderedElementsAre(addresses[2], addresses[3], addresses[4]));
}

TEST_F(Changes, ThreeGrowToFiveAndTwoOfTheFirstAreKilled) {
  grow_and_lose([&](int member) { stop(member, SIGKILL); });
  for (const int member : {0, 1}) remove(member, 4);
  stop(2, SIGKILL);
  EXPECT_EQ(run(lock(3, {"-w", "30", "x", "true"})), 0);
}

// A release may be lost in a change, and the vote for it handed on. The lease is such that no wait can hide
// that.
TEST_F(Changes, NoneLeavesAReleasedLockHeld) {
  form(4);
  start_as(4, {"--peers", join(addresses)});
  await_ready(4);
  std::atomic<bool> stalled = false;
  std::array<std::atomic<int>, 5> grants{};
  std::vector<std::jthread> load;
  for (const int agent : {0, 3, 4}) {
    load.emplace_back([&, agent](const std::stop_token& token) {
      for (LockClient client(socket(agent)); !token.stop_requested(); ++grants.at(agent)) {
        if (!client.try_acquire_for(std::to_string(agent), 10s, {.lease = 60s})) stalled = true;
      }
    });
  }
  for (int change = 0; change < 100 && !stalled; ++change) {
    EXPECT_EQ(run(tacet(change % 3, {"member", change % 2 == 0 ? "remove" : "add", addresses[3]})), 0);
    // The next change could free it.
    for (const int agent : {0, 3, 4})
      EXPECT_TRUE(
          eventually([&, goal = grants.at(agent) + 2] { return stalled || grants.at(agent) >= goal; }));
  }
  EXPECT_FALSE(stalled);
}

TEST_F(Changes, TheStoredListOutranksAnOldPeers) {
  form(3);
  const std::string first_peers = join(addresses);
  add(3, 0);
  remove(0, 1);
  await_ready(2);
  for (int member = 0; member < 4; ++member) stop(member);
  // By their --peers, these two would be a majority.
  for (const int member : {0, 1}) start_as(member, {"--listen", addresses[member], "--peers", first_peers});
  EXPECT_TRUE(agents[1]->prints("outrank --peers"));
  EXPECT_THAT(members_of(1), testing::UnorderedElementsAre(addresses[1], addresses[2], addresses[3]));
  EXPECT_EQ(run(lock(1, {"-w", "3", "x", "true"})), 75);
  start(3);
  EXPECT_EQ(run(lock(1, {"-w", "30", "x", "true"})), 0);
}

}  // namespace
}  // namespace tacet::lock::test
