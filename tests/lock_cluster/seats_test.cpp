// Who may vote: second processes that claim a seat, and members that are all empty.

#include <fcntl.h>
#include <sched.h>

#include "lock_cluster/cluster_test.hpp"

namespace tacet::lock::test {
namespace {

class Seats : public ClusterTest {
 protected:
  static constexpr int impostor = 3;

  // Starts a process with that state, if any, that claims the seat of member 2 while a command holds a lock
  // through the rightful one.
  void expect_refusal(const std::string& bytes, const std::string& reason, bool knows_it = true) {
    Process rightful(holder(2, {"x"}));
    ASSERT_TRUE(rightful.prints("token"));
    EXPECT_EQ(metric(0, "refusals_total"), 0);
    if (!bytes.empty()) put_state(impostor, bytes);
    start_as(impostor, brief + Words{"--listen", reserve_address(), "--advertise", addresses[2], "--peers",
                                     join(addresses)});
    for (const int member : {0, 1}) {
      EXPECT_TRUE(agents[member]->prints("refused the process at 127.0.0.1 that claims to be " +
                                         addresses[2] + ": " + reason));
      EXPECT_EQ(metric(member, "refused_processes"), 1);
      EXPECT_GE(metric(member, "refusals_total"), 1);
    }
    if (knows_it) {
      EXPECT_TRUE(agents[impostor]->prints("refused: this agent neither votes nor serves"));
      EXPECT_EQ(metric(impostor, "refused"), 1);
    }
    // This outlasts the longest lease, after which a vacant seat could be taken.
    EXPECT_EQ(run(lock(impostor, {"-w", "3", "free", "true"})), 75);
    EXPECT_EQ(metric(impostor, "majority"), 0);
    EXPECT_EQ(run(tacet(impostor, {"status"})), 3);

    stop(1);  // Now nothing is granted or renewed without the rightful member.
    EXPECT_EQ(metric(2, "refused"), 0);
    EXPECT_EQ(run(lock(0, {"-w", "30", "free", "true"})), 0);
    EXPECT_TRUE(is_busy(0, "x"));
    write_file("go", "");
    EXPECT_EQ(rightful.wait(), 0);
    stop(impostor);
    EXPECT_TRUE(eventually([] { return metric(0, "refused_processes") == 0; }));
  }
};

TEST_F(Seats, ACloneWithTheStateIsRefused) {
  form(3, brief);
  expect_refusal(read_file(state(2)), "another process has its seat");
}

TEST_F(Seats, ACloneWithoutTheStateIsRefused) {
  form(3, brief);
  expect_refusal("", "another process has its seat");
}

TEST_F(Seats, AMemberThatWasReplacedIsRefused) {
  form(3, brief);
  const std::string old = read_file(state(2));
  replace(2);
  expect_refusal(old, "it has been replaced");
}

TEST_F(Seats, AMemberOfAnotherClusterWithTheSameKeyIsRefused) {
  form(3, brief);
  const std::string other = read_file(state(2));
  for (int member = 0; member < 3; ++member) {
    stop(member);
    std::filesystem::remove(state(member));
  }
  start_all(brief);
  // Each takes the other for the stranger.
  expect_refusal(other, "it has the state of another cluster", false);
}

TEST_F(Seats, EmptyMembersWithOtherPeersRefuseEachOther) {
  plan(2);
  start(0);
  start_as(1, {"--listen", addresses[1], "--peers", join(addresses) + "," + reserve_address()});
  for (const int member : {0, 1}) {
    EXPECT_TRUE(agents[member]->prints("was given other --peers"));
    EXPECT_EQ(metric(member, "refused_processes"), 1);
    EXPECT_EQ(metric(member, "majority"), 0);
  }
}

// Three addresses that are not loopback's, in a network namespace of the test's own.
class Forming : public ClusterTest {
 protected:
  void SetUp() override {
    if (::unshare(CLONE_NEWNET) != 0) GTEST_SKIP() << "a network namespace needs root";
    if (run({"sh", "-c",
             "PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && ip address add 10.0.0.1/24 dev lo"}) != 0)
      GTEST_SKIP() << "it needs iproute2";
    addresses = {"10.0.0.1:7600", "10.0.0.2:7600", "10.0.0.3:7600"};
    agents.resize(3);
  }
  void TearDown() override { ::setns(first_network_.get(), CLONE_NEWNET); }

 private:
  net::Descriptor first_network_{::open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC)};
};

TEST_F(Forming, EmptyMembersWaitOutTheLongestLease) {
  const Time began = now();
  for (int member = 0; member < 3; ++member) start(member, {"--max-lease", "4"});
  EXPECT_TRUE(agents[0]->prints("`tacet init`"));
  EXPECT_EQ(run(lock(0, {"-w", "30", "x", "true"})), 0);
  EXPECT_GE(now() - began, 4 * second);
}

TEST_F(Forming, UnlessOneIsToldThatTheClusterIsNew) {
  const Words day{"--max-lease", "86400"};
  for (int member = 0; member < 3; ++member) start(member, day);
  EXPECT_EQ(run(lock(0, {"-w", "3", "x", "true"})), 75);
  EXPECT_EQ(run(tacet(1, {"init"})), 0);
  for (int member = 0; member < 3; ++member) await_ready(member);
  EXPECT_EQ(run(lock(0, {"-w", "30", "x", "true"})), 0);

  // The word does not let an empty member into a cluster that has its state.
  stop(2, SIGKILL);
  std::filesystem::remove(state(2));
  start(2, day);
  ASSERT_TRUE(agents[2]->prints("takes the seat"));
  Process refused(tacet(2, {"init"}));
  EXPECT_EQ(refused.wait(), 2);
  EXPECT_THAT(refused.output(), HasSubstr("not new"));
}

TEST_F(Forming, AnEmbeddedMemberCanBeToldToo) {
  const auto patient = [&](int member) {
    AgentConfig config = embedded(member);
    config.max_lease = 24h;
    return config;
  };
  LockMember first(patient(0));
  const LockMember next(patient(1));
  const LockMember last(patient(2));
  EXPECT_THROW((void)first.client().try_acquire_for("x", 3s), NoMajority);
  first.init();
  EXPECT_TRUE(first.client().try_acquire_for("x", 30s));
}

}  // namespace
}  // namespace tacet::lock::test
