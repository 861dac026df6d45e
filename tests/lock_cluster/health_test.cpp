// What `tacet status`, the metrics and a refused command say when things are wrong.

#include <sys/resource.h>

#include "lock_cluster/cluster_test.hpp"

namespace tacet::lock::test {
namespace {

class Health : public ClusterTest {
 protected:
  // The limit on the size of a file makes each write fail as a full disk would, and needs no root.
  void set_room(int member, rlim_t bytes) {
    const rlimit limit{.rlim_cur = bytes, .rlim_max = RLIM_INFINITY};
    ASSERT_EQ(::prlimit(agents[member]->pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  }

  static std::vector<std::uint64_t> listed_tokens(int member) {
    std::vector<std::uint64_t> tokens;
    for (const ClaimStatus& claim : inspect(socket(member)).listing.claims) {
      if (claim.holds) tokens.push_back(claim.token);
    }
    return tokens;
  }
};

TEST_F(Health, DisksThatTakeNoWriteAreNamed) {
  form(3);
  for (int member = 0; member < 3; ++member) set_room(member, 0);
  Process refused(lock(0, {"-n", "--lease", "30", "x", "true"}));
  EXPECT_EQ(refused.wait(), 75);
  EXPECT_THAT(refused.output(), HasSubstr("cannot write its state: File too large"));
  for (int member = 0; member < 3; ++member) {
    EXPECT_EQ(metric(member, "majority"), 0);
    EXPECT_EQ(run(tacet(member, {"status"})), 3);
  }
  for (const int member : {1, 2}) set_room(member, RLIM_INFINITY);
  EXPECT_EQ(run(lock(0, {"-w", "30", "--lease", "30", "x", "true"})), 0);
  EXPECT_TRUE(eventually([] { return metric(0, "majority") == 1; }));
  EXPECT_EQ(metric(1, "member_trouble{member=\"" + addresses[0] + "\"}"), 1);
}

TEST_F(Health, AMajorityThatHasLostItsStateIsToldTheWayOut) {
  form(3);
  for (const int member : {1, 2}) {
    stop(member, SIGKILL);
    std::filesystem::remove(state(member));
    start(member);
  }
  for (const int agent : {0, 1})
    EXPECT_TRUE(eventually(
        [&] { return inspect(socket(agent)).why_not.ends_with("remove every state, and start them"); }));
}

// A member that has crashed offers tokens from a new block, far above those of the others.
TEST_F(Health, EveryMemberListsTheHoldersOwnTokenAfterACrash) {
  form(3);
  for (int crashed = 0; crashed < 3; ++crashed) {
    restart(crashed, SIGKILL);
    const Hold hold = LockClient(socket(0)).acquire("x");
    for (int member = 0; member < 3; ++member) {
      EXPECT_TRUE(eventually([&] { return listed_tokens(member) == std::vector{hold.token()}; }))
          << hold.token() << " is not in " << status(member, "table");
    }
    restart(2, SIGKILL);
    EXPECT_EQ(listed_tokens(2), std::vector{hold.token()});
    EXPECT_TRUE(hold.held());
  }
}

TEST_F(Health, AnAgentThatIsCutOffSaysSoAndListsItsOwnHolder) {
  form(3);
  start_as(3, {"--peers", join(addresses)});
  await_ready(3);
  const Hold members = LockClient(socket(0)).acquire("x", {.lease = 60s});
  const Hold guests = LockClient(socket(3)).acquire("y", {.lease = 60s});
  for (const int member : {1, 2}) agents[member]->signal(SIGSTOP);
  for (const auto& [agent, token] : {std::pair{0, members.token()}, std::pair{3, guests.token()}}) {
    ASSERT_TRUE(eventually([number = agent] { return metric(number, "majority") == 0; }));
    Process shown(tacet(agent, {"status"}));
    EXPECT_EQ(shown.wait(), 3);
    EXPECT_THAT(shown.output(), testing::ContainsRegex("holder[^\n]*" + std::to_string(token)));
    EXPECT_THAT(shown.output(), HasSubstr("no majority"));
    agents[0]->signal(SIGSTOP);
  }
}

TEST_F(Health, TwoMembersAreToldThatTheySurviveNothing) {
  const std::string warning = "survives the loss of neither";
  form(3);
  EXPECT_THAT(status(0, "table"), Not(HasSubstr(warning)));
  Process removal(tacet(0, {"member", "remove", addresses[2]}));
  EXPECT_EQ(removal.wait(), 0);
  EXPECT_THAT(removal.output(), HasSubstr(warning));
  EXPECT_THAT(status(0, "table"), HasSubstr(warning));
  EXPECT_TRUE(agents[1]->prints(warning));
}

}  // namespace
}  // namespace tacet::lock::test
