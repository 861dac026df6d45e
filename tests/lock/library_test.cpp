#include <atomic>
#include <thread>

#include "lock/harness.hpp"
#include "tacet/lock.h"

namespace tacet::lock::test {
namespace {

using Library = LockTest;

TEST_F(Library, EmbeddedMembersAndAgentsAreOneCluster) {
  plan(3);
  LockMember first(embedded(0));
  LockMember second(embedded(1));
  start(2);
  await_ready(2);

  std::atomic<int> inside = 0;
  std::atomic<std::uint64_t> last_token = 0;
  std::vector<std::jthread> threads;
  for (const LockClient& client : {first.client(), second.client(), LockClient(socket(2))}) {
    for (int copy = 0; copy < 2; ++copy) {
      threads.emplace_back([&, own = client]() mutable {
        for (int turn = 0; turn < 100; ++turn) {
          const Hold hold = own.acquire("x");
          EXPECT_EQ(++inside, 1);
          EXPECT_LT(last_token.exchange(hold.token()), hold.token());
          --inside;
        }
      });
    }
  }
}

TEST_F(Library, AHoldIsAValueThatReleasesOnce) {
  LockMember member({.standalone = true, .state_dir = "dir"});
  LockClient client = member.client();
  Hold hold = client.acquire("x");
  EXPECT_TRUE(hold.held());
  EXPECT_GT(hold.time_left(), 0s);
  EXPECT_FALSE(client.try_acquire("x"));
  EXPECT_FALSE(client.try_acquire_for("x", 20ms, {.shared = true}));

  hold = client.acquire("y", {.shared = true});
  EXPECT_TRUE(client.try_acquire("x"));
  EXPECT_TRUE(client.try_acquire("y", {.shared = true}));
  hold.release();
  hold.release();
  EXPECT_FALSE(hold.held());
  EXPECT_TRUE(client.try_acquire("y"));
  EXPECT_THROW((void)client.acquire(""), UsageError);
  EXPECT_THROW((void)client.acquire("x", {.lease = 1h}), UsageError);
  EXPECT_THROW(LockClient("nowhere"), NoAgent);
}

TEST_F(Library, LossIsReportedOnceAndIsFinal) {
  form(1);
  std::atomic<int> losses = 0;
  LockClient client(socket(0));
  Hold hold = client.acquire("x", {.lease = 500ms});
  hold.on_loss([&] { ++losses; });
  agents[0]->signal(SIGSTOP);
  ASSERT_TRUE(eventually([&] { return losses == 1; }));
  agents[0]->signal(SIGCONT);
  EXPECT_FALSE(hold.held());
  hold.on_loss([&] { losses += 10; });
  EXPECT_TRUE(eventually([&] { return losses == 11; }));
  hold.release();
  EXPECT_TRUE(client.try_acquire_for("x", 30s));
}

TEST_F(Library, ACallbackMayReleaseALockThatOutlivedItsClientAndMember) {
  std::atomic<bool> done = false;
  Hold hold = LockMember({.standalone = true, .state_dir = "dir"}).client().acquire("x", {.lease = 300ms});
  hold.on_loss([&] {
    hold.release();
    done = true;
  });
  EXPECT_TRUE(eventually([&] { return done.load(); }));
}

TEST_F(Library, ThousandsOfLocksFollowARestartedAgent) {
  form(1);
  LockClient client(socket(0));
  std::vector<Hold> holds;
  holds.reserve(2000);
  for (int i = 0; i < 2000; ++i) holds.push_back(client.acquire(std::to_string(i), {.lease = 60s}));
  stop(0);
  start(0);
  EXPECT_FALSE(client.try_acquire("0"));
  EXPECT_TRUE(std::all_of(holds.begin(), holds.end(), [](const Hold& hold) { return hold.held(); }));
  holds.clear();
  await_claims(0, 0);
}

TEST_F(Library, WorksFromC) {
  const tacet_lock_config config{.standalone = 1, .state_dir = "dir", .socket = "socket"};
  tacet_lock_client* member = nullptr;
  tacet_lock_client* client = nullptr;
  EXPECT_EQ(tacet_lock_connect("socket", &client), TACET_LOCK_NO_AGENT);
  EXPECT_THAT(tacet_lock_error(), HasSubstr("no agent at socket"));
  ASSERT_EQ(tacet_lock_embed(&config, &member), TACET_LOCK_OK);
  ASSERT_EQ(tacet_lock_connect("socket", &client), TACET_LOCK_OK);

  tacet_lock* lock = nullptr;
  ASSERT_EQ(tacet_lock_acquire(member, "x", nullptr, &lock), TACET_LOCK_OK);
  tacet_lock* rival = lock;
  EXPECT_EQ(tacet_lock_try(client, "x", 0.01, nullptr, &rival), TACET_LOCK_BUSY);
  EXPECT_EQ(rival, nullptr);
  EXPECT_EQ(tacet_lock_try(client, nullptr, 0, nullptr, &rival), TACET_LOCK_USAGE);
  EXPECT_EQ(tacet_lock_try(client, "x", -1, nullptr, &rival), TACET_LOCK_USAGE);
  EXPECT_TRUE(tacet_lock_held(lock) == 1 && tacet_lock_seconds_left(lock) > 0);
  const std::uint64_t token = tacet_lock_token(lock);
  tacet_lock_release(lock);

  const tacet_lock_options brief{.lease_seconds = 0.3};
  ASSERT_EQ(tacet_lock_acquire(client, "x", &brief, &lock), TACET_LOCK_OK);
  EXPECT_GT(tacet_lock_token(lock), token);
  std::atomic<bool> lost = false;
  tacet_lock_on_loss(lock, [](void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; }, &lost);
  tacet_lock_client_free(member);
  EXPECT_TRUE(eventually([&] { return lost.load(); }));
  EXPECT_EQ(tacet_lock_held(lock), 0);
  tacet_lock_release(lock);
  tacet_lock_client_free(client);
}

TEST_F(Library, CTellsDamagedDataFromAMistake) {
  tacet_lock_client* member = nullptr;
  write_file("state", "tacet-state, but then nothing that a checksum would pass");
  const tacet_lock_config damaged{.standalone = 1, .state_dir = "."};
  EXPECT_EQ(tacet_lock_embed(&damaged, &member), TACET_LOCK_USAGE);
  EXPECT_THAT(tacet_lock_error(), HasSubstr("damaged"));
  EXPECT_EQ(tacet_lock_error_is_data(), 1);
  EXPECT_EQ(tacet_lock_embed(nullptr, &member), TACET_LOCK_USAGE);
  EXPECT_EQ(tacet_lock_error_is_data(), 0);
}

}  // namespace
}  // namespace tacet::lock::test
