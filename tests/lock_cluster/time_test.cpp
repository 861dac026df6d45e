// A slow network, and a machine whose clock stops.

#include <deque>
#include <sstream>

#include "lock_cluster/cluster_test.hpp"
#include "lock_cluster/delaying_proxy.hpp"
#include "lock_faults/host_clock.hpp"

namespace tacet::lock::test {
namespace {

// Each member is known by the address of a proxy.
class SlowNetwork : public ClusterTest {
 protected:
  void form_behind_proxies(Span round_trip, const Words& options = {}) {
    plan(3);
    for (int member = 0; member < 3; ++member) {
      const std::string hidden = reserve_address();
      proxies.emplace_back(addresses[member], hidden).set_delay(round_trip / 2);
      start_as(member, options + Words{"--listen", hidden, "--advertise", addresses[member], "--peers",
                                       join(addresses)});
    }
    for (int member = 0; member < 3; ++member) await_ready(member);
  }

  void set_round_trip(Span round_trip) {
    for (DelayingProxy& proxy : proxies) proxy.set_delay(round_trip / 2);
  }

  std::deque<DelayingProxy> proxies;
};

TEST_F(SlowNetwork, NeverMakesAFreeLockLookBusy) {
  form_behind_proxies(600 * millisecond);
  for (int member = 0; member < 3; ++member) {
    Process attempt(lock(member, {"-n", "x", "true"}));
    EXPECT_EQ(attempt.wait(), 0);
  }
  EXPECT_THAT(status(0, "table"), HasSubstr("slow: a round trip takes"));
  EXPECT_EQ(metric(0, "member_trouble{member=\"" + addresses[1] + "\"}"), 1);

  std::deque<Process> attempts;
  for (int member = 0; member < 3; ++member) attempts.emplace_back(holder(member, {"-n", "y"}));
  const auto ended = [&] {
    return std::ranges::count_if(attempts, [](Process& one) { return !one.running(); });
  };
  EXPECT_TRUE(eventually([&] { return ended() >= 2; }));
  write_file("go", "");
  std::vector<int> statuses;
  statuses.reserve(attempts.size());
  for (Process& attempt : attempts) statuses.push_back(attempt.wait());
  EXPECT_THAT(statuses, testing::UnorderedElementsAre(0, 1, 1));
}

TEST_F(SlowNetwork, AHolderLivesThroughItsOnset) {
  form_behind_proxies(0);
  Process job(holder(0, {"x"}));
  ASSERT_TRUE(job.prints("token"));
  set_round_trip(600 * millisecond);
  EXPECT_EQ(run(lock(1, {"-w", "12", "x", "true"})), 1);  // Longer than the lease.
  write_file("go", "");
  EXPECT_EQ(job.wait(), 0);
}

// Whatever the holder's agent sends after the grant is still on its way at the cut, and so is lost.
TEST_F(SlowNetwork, AMinimumHoldStandsThoughItsHostIsCutOffAsItIsGranted) {
  const Words options{"--max-lease", "4"};
  form_behind_proxies(400 * millisecond, options);
  Process job(lock(0, hour + Words{"report", "kill", "-KILL", std::to_string(agents[0]->pid())}));
  EXPECT_EQ(agents[0]->wait(), -SIGKILL);
  for (DelayingProxy& proxy : proxies) proxy.cut();
  set_round_trip(0);
  EXPECT_EQ(run(lock(1, {"-w", "6", "report", "true"})), 1);
  EXPECT_FALSE(is_busy(2, "other"));
}

using Clocks = ClusterTest;

// Parents first.
void list_family(pid_t pid, std::vector<pid_t>& family) {
  family.push_back(pid);
  const std::string number = std::to_string(pid);
  std::istringstream children(read_file("/proc/" + number + "/task/" + number + "/children"));
  for (pid_t child = 0; children >> child;) list_family(child, family);
}

// By its own count it would have more than 6 s left.
TEST_F(Clocks, AHolderIsStoppedSoonAfterItsMachineWakesWhetherTheRivalStaysOrHasLeft) {
  using lock_faults::HostClock;
  auto& clock = lock_faults::map_file<HostClock>("clock");
  const Words guest{"env", "LD_PRELOAD=" HOST_CLOCK_LIBRARY, "HOST_CLOCK=clock",
                    "ASAN_OPTIONS=verify_asan_link_order=0"};
  plan(3);
  agents[0] = std::make_unique<Process>(guest + agent_words(0));
  for (const int member : {1, 2}) start(member);
  await_ready(0);
  std::deque<Process> jobs;
  std::vector<pid_t> machine{agents[0]->pid()};
  for (const char* name : {"stays", "leaves"}) {
    ASSERT_TRUE(jobs.emplace_back(guest + lock(0, {"--lease", "12", name, "-c", "echo token; exec sleep 60"}))
                    .prints("token"));
    list_family(jobs.back().pid(), machine);
  }
  for (const pid_t pid : machine) ::kill(pid, SIGSTOP);
  clock.set_rate(0);

  Process rival(holder(1, {"stays"}));
  EXPECT_EQ(run(lock(2, {"leaves", "true"})), 0);
  EXPECT_TRUE(rival.prints("token"));
  clock.set_rate(HostClock::true_rate);
  std::for_each(machine.rbegin(), machine.rend(), [](pid_t pid) { ::kill(pid, SIGCONT); });
  const Time woke = now();
  for (Process& job : jobs) EXPECT_EQ(job.wait(), 75);
  // A sixth of the lease, and 3 s for a busy machine.
  EXPECT_LT(now() - woke, 5 * second);
  write_file("go", "");
  EXPECT_EQ(rival.wait(), 0);
}

}  // namespace
}  // namespace tacet::lock::test
