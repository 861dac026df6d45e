// One test for each way in which another lock has failed in public.

#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>
#include <thread>

#include "lock/harness.hpp"
#include "tacet/lock/local/connection.hpp"

namespace tacet::lock::test {
namespace {

using KnownFailure = LockTest;

// Waits until the lease reaches further than it does now.
bool is_renewed(const Hold& hold) {
  const Time end = hold.time_left().count() + now();
  return eventually([&] { return now() + hold.time_left().count() > end + (100 * millisecond); }) &&
         hold.held();
}

// etcd-io/etcd 11456, and Jepsen on etcd 3.4.3.
TEST_F(KnownFailure, GrantedOnALeaseThatHasExpired) {
  form(1);
  LockClient client(socket(0));
  Hold first = client.acquire("x");
  Process late(lock(0, {"--lease", "2", "x", "-c", "echo $TACET_FENCING_TOKEN > token"}));
  await_claims(0, 2);
  late.signal(SIGSTOP);
  ASSERT_TRUE(eventually([&] { return is_stopped(late.pid()); }));
  first.release();
  await_claims(0, 1);  // The grant now lies unread in the socket.
  stop(0);
  start(0);

  Hold next = client.acquire("x");
  late.signal(SIGCONT);
  await_claims(0, 2);
  EXPECT_FALSE(exists("token"));
  next.release();
  EXPECT_EQ(late.wait(), 0);
  EXPECT_GT(await_number("token"), next.token());
}

// etcdctl 3.4.23.
TEST_F(KnownFailure, TheLockIsLostButTheChildRunsOnAndTheWrapperExitsZero) {
  form(3);
  Process holder(
      lock(0, {"--lease", "2", "x", "-c", "trap 'echo TERM; exit 0' TERM; echo $$ > pid; " + until_go}));
  const long child = await_number("pid");
  stop(1, SIGKILL);
  stop(2, SIGKILL);
  EXPECT_EQ(holder.wait(), 75);
  EXPECT_FALSE(is_alive(child));
  EXPECT_THAT(holder.output(), HasSubstr("lost the lock: no majority"));
}

// hashicorp/consul 2022 and 9788.
TEST_F(KnownFailure, TheShellIsKilledButItsChildrenLiveOn) {
  form(3);
  write_file("stubborn", "trap 'echo > $1.term' TERM; echo $$ > $1; " + until_go);
  Process holder(
      lock(0, {"--lease", "4", "x", "-c", "sh stubborn a & (setsid sh stubborn b &); sh stubborn c; true"}));
  const std::vector pids{await_number("a"), await_number("b"), await_number("c")};
  agents[0]->signal(SIGSTOP);

  const Hold next = LockClient(socket(1)).acquire("x");
  for (const long pid : pids) EXPECT_FALSE(is_alive(pid));
  EXPECT_TRUE(exists("a.term") && exists("b.term") && exists("c.term"));
  EXPECT_EQ(holder.wait(), 75);
}

// hashicorp/consul 797 and 947.
TEST_F(KnownFailure, ASignalOrphansTheChildAndItsStatusIsLost) {
  form(1);
  Process holder(
      lock(0, {"x", "-c", "trap 'echo tidying; " + until_go + "; exit 7' TERM; echo ready; " + until_go}));
  ASSERT_TRUE(holder.prints("ready"));
  holder.signal(SIGTERM);
  ASSERT_TRUE(holder.prints("tidying"));
  EXPECT_EQ(run(lock(0, {"-n", "x", "true"})), 1);
  write_file("go", "");
  EXPECT_EQ(holder.wait(), 7);
  EXPECT_EQ(run(lock(0, {"-n", "x", "true"})), 0);
}

// etcd-io/etcd 15247.
TEST_F(KnownFailure, AStalledDiskRevokesEveryLease) {
  form(1);
  LockClient client(socket(0));
  const Hold hold = client.acquire("x", {.lease = 5s});
  // Opening a pipe that nobody reads never returns, and a longer lease than the usual must be written down.
  ASSERT_EQ(::mkfifo((state(0) + ".new").c_str(), S_IRWXU), 0);
  Process needs_the_disk(lock(0, {"--lease", "30", "y", "true"}));
  await_claims(0, 2);

  EXPECT_TRUE(is_renewed(hold));
  EXPECT_TRUE(client.try_acquire("z"));
  EXPECT_TRUE(needs_the_disk.running());
  const net::Descriptor reader(::open((state(0) + ".new").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  EXPECT_EQ(needs_the_disk.wait(), 0);
  EXPECT_TRUE(agents[0]->prints("cannot write"));  // A pipe cannot be synced, so the write was tried again.
}

// etcd-io/etcd 10756.
TEST_F(KnownFailure, CallersThatShareAConnectionAllHoldTheLock) {
  form(1);
  LockClient client(socket(0));
  std::atomic<int> inside = 0;
  std::atomic<std::uint64_t> last_token = 0;
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int turn = 0; turn < 50; ++turn) {
        const Hold hold = client.acquire("x");
        EXPECT_EQ(++inside, 1);
        EXPECT_LT(last_token.exchange(hold.token()), hold.token());
        std::this_thread::sleep_for(50us);
        --inside;
      }
    });
  }
}

// minio/dsync's README.
TEST_F(KnownFailure, ARestartedVoterForgetsItsVote) {
  const Words brief{"--max-lease", "2"};
  form(3, brief);
  stop(2);
  const Hold first = LockClient(socket(0)).acquire("x");  // With the votes of 0 and 1.
  agents[0]->signal(SIGSTOP);
  stop(1, SIGKILL);
  start(1, brief);
  start(2, brief);
  ASSERT_TRUE(agents[2]->prints("serving"));

  const Hold second = LockClient(socket(2)).acquire("x");  // With those of 1 and 2.
  EXPECT_EQ(first.time_left(), 0s);
  EXPECT_GT(second.token(), first.token());
}

// minio/minio 3185.
TEST_F(KnownFailure, NoQuorumIsASilentHang) {
  plan(3);
  start(0);
  ASSERT_TRUE(agents[0]->prints("serving"));
  Process patient(lock(0, {"x", "true"}));
  Process at_once(lock(0, {"-n", "-E", "0", "x", "true"}));
  Process limited(lock(0, {"-w", "0.1", "x", "true"}));
  EXPECT_THROW((void)LockClient(socket(0)).try_acquire("x"), NoMajority);
  EXPECT_EQ(at_once.wait(), 75);
  EXPECT_EQ(limited.wait(), 75);
  EXPECT_THAT(at_once.output(), HasSubstr(addresses[1]));
  EXPECT_TRUE(patient.prints("no majority") && patient.prints(addresses[2]));
  start(1);
  start(2);
  EXPECT_EQ(patient.wait(), 0);
}

// redisson/redisson 2596, 3004 and 3891.
TEST_F(KnownFailure, WaitersStarveOrAreEvictedOrMissTheirWakeUp) {
  form(3);
  Hold first = LockClient(socket(0)).acquire("x");
  std::vector<std::unique_ptr<Process>> waiters;
  for (int i = 0; i < 6; ++i) {
    const std::string script = "printf " + std::to_string(i) + " >> order";
    waiters.push_back(std::make_unique<Process>(lock(i % 3, {"--lease", "3", "x", "-c", script})));
    for (int member = 0; member < 3; ++member) await_claims(member, i + 2);
  }
  stop(1);
  start(1);
  await_ready(1);
  std::this_thread::sleep_for(3100ms);  // Longer than the waiters' lease.
  for (int member = 0; member < 3; ++member) await_claims(member, 7);
  first.release();
  for (const auto& waiter : waiters) EXPECT_EQ(waiter->wait(), 0);
  EXPECT_EQ(read_file("order"), "012345");
}

}  // namespace
}  // namespace tacet::lock::test
