// Tokens and minimum holds outlast crashes, lost and restored disks, and an upgrade.

#include "lock_cluster/cluster_test.hpp"

namespace tacet::lock::test {
namespace {

class Tokens : public ClusterTest {
 protected:
  // Member 2 is away while the others crash twice. Then the disk of member 1 goes back to a snapshot.
  void expect_rise_across_a_snapshot(const Words& options, bool orderly) {
    form(3, options);
    next_token(0);
    if (orderly) stop(1);
    const std::string snapshot = read_file(state(1));
    if (orderly) start(1, options);
    await_ready(1);
    stop(2);
    for (const int member : {0, 1, 0, 1}) restart(member, SIGKILL, options);
    const std::uint64_t before = next_token(0);
    stop(1, SIGKILL);
    put_state(1, snapshot);
    for (const int member : {1, 2}) start(member, options);
    for (const int member : {1, 2}) await_ready(member);
    stop(0);
    EXPECT_GT(next_token(2), before);
  }
};

TEST_F(Tokens, RiseAcrossARestoredSnapshot) { expect_rise_across_a_snapshot(brief, false); }

TEST_F(Tokens, RiseAcrossItByAPeersMemoryWhenTheWallClockIsBehindThem) {
  expect_rise_across_a_snapshot(brief + Words{"--token-floor", "4000000000000000"}, true);
}

TEST_F(Tokens, RiseAcrossTheLossOfEveryMember) {
  form(3, brief);
  for (int loss = 0; loss < 2; ++loss) {
    for (int member = 0; member < 3; ++member) restart(member, SIGKILL, brief);
    const std::uint64_t before = next_token(0);
    for (int member = 0; member < 3; ++member) {
      stop(member, SIGKILL);
      std::filesystem::remove(state(member));
    }
    start_all(brief);
    EXPECT_GT(next_token(1), before);
  }
}

using Holds = ClusterTest;

TEST_F(Holds, OutlastTheReplacementOfEveryMemberInTurn) {
  form(3, brief);
  ASSERT_EQ(run(lock(0, hour + Words{"report", "true"})), 0);
  for (const int member : {0, 2, 1}) replace(member);
  for (int member = 0; member < 3; ++member) EXPECT_TRUE(is_busy(member, "report"));
  EXPECT_FALSE(is_busy(0, "other"));
}

TEST_F(Holds, OutlastTheCrashOfAStandaloneAgentAsTheCommandStarts) {
  form(1, brief);
  Process job(lock(0, hour + Words{"report", "kill", "-KILL", std::to_string(agents[0]->pid())}));
  EXPECT_EQ(agents[0]->wait(), -SIGKILL);
  job.wait();
  start_all(brief);
  restart(0, SIGKILL, brief);
  EXPECT_EQ(run(lock(0, {"-w", "3", "report", "true"})), 1);
  EXPECT_FALSE(is_busy(0, "other"));
}

// The files in version_1/ are the states of agents that wrote that version, with `--max-lease 2 --token-floor
// 4000000000000000`. Those had granted "report" with `--hold-at-least 3600`, and then "x" five times. Then
// they were all stopped in order, or all killed, in which case they had not written the hold down.
class Upgrade : public ClusterTest {
 protected:
  static constexpr std::uint64_t last_old_token = 4'000'000'000'000'006;

  void open(const std::string& how, int members) {
    write_file("key", "tacet-key-1 BC318A9FF5FFF78D7CAB926FA597F652CFDC630100AB211D8FDA5946F65891AA\n");
    agents.resize(members);
    if (members > 1) addresses = {"127.0.73.1:7673", "127.0.73.2:7673", "127.0.73.3:7673"};
    for (int member = 0; member < members; ++member) {
      const std::string bytes = read_file(TACET_SOURCE_DIR "/tests/lock_cluster/version_1/" + how + "-" +
                                          (members > 1 ? std::to_string(member) : "standalone"));
      ASSERT_TRUE(bytes.starts_with("tacet-state\x01"));
      put_state(member, bytes);
    }
    start_all(brief);
    EXPECT_GT(next_token(members - 1), last_old_token);
  }

  // It is still there once the leases have run out, and the state has been written anew.
  void expect_the_hold() {
    EXPECT_TRUE(is_busy(0, "report"));
    for (int member = 0; member < std::ssize(agents); ++member) stop(member, SIGKILL);
    start_all(brief);
    EXPECT_EQ(run(lock(0, {"-w", "3", "report", "true"})), 1);
    EXPECT_GT(next_token(0), last_old_token);
  }
};

TEST_F(Upgrade, AStandaloneAgentThatWasStopped) {
  open("stopped", 1);
  expect_the_hold();
}

TEST_F(Upgrade, AStandaloneAgentThatWasKilled) { open("killed", 1); }

TEST_F(Upgrade, AClusterThatWasStopped) {
  open("stopped", 3);
  expect_the_hold();
}

TEST_F(Upgrade, AClusterThatWasKilledCanThenReplaceAMember) {
  open("killed", 3);
  replace(1);
  stop(0);
  EXPECT_GT(next_token(1), last_old_token);
}

}  // namespace
}  // namespace tacet::lock::test
