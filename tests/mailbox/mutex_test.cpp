#include "tacet/runtime/mutex.hpp"

#include <atomic>
#include <deque>
#include <filesystem>
#include <mutex>
#include <vector>

#include "mailbox/ranks.hpp"
#include "tacet/base/detail/random.hpp"
#include "tacet/base/error.hpp"
#include "tacet/protocol/exclusion/catalogue.hpp"
#include "tacet/protocol/quorum/quorums.hpp"
#include "tacet/runtime/mailbox.hpp"

namespace tacet::test {
namespace {

using namespace std::chrono_literals;

struct Room {
  std::atomic<int> inside;
  std::atomic<int> visits;

  void visit() {
    EXPECT_EQ(++inside, 1);
    std::this_thread::sleep_for(20us);
    ++visits;
    --inside;
  }
};

// Every algorithm that needs no promise about delays, and Maekawa with each kind of quorum.
std::vector<MutexOptions> every_setting() {
  std::vector<MutexOptions> settings;
  exclusion::for_each_machine([&](auto variants) {
    for (const auto& algorithm : variants) {
      for (const quorum::Kind& kind : quorum::kinds()) {
        if (algorithm.info.needs.bounded_delay) break;
        settings.push_back(
            {.algorithm = std::string(algorithm.info.name), .quorums = std::string(kind.name)});
        if (!algorithm.info.needs.quorums) break;
      }
    }
  });
  return settings;
}

TEST(Mutex, HasOneHolderWithEveryAlgorithmWhileRequestsTimeOut) {
  const auto room = shared<Room>();
  const auto entries = setting("TACET_TEST_ENTRIES", 12);
  for (const Rank ranks : {1, 5}) {
    on_ranks(ranks, [&](Transport& transport) {
      Random random(transport.rank());
      for (const MutexOptions& options : every_setting()) {
        Mutex mutex(transport, options);
        for (std::uint64_t i = 0; i < entries; ++i) {
          if (const std::unique_lock hasty(mutex, random.below(200) * 1us); hasty) room->visit();
          const std::scoped_lock patient(mutex);
          room->visit();
        }
      }
    });
  }
  EXPECT_GE(room->visits, 3 * entries * every_setting().size());
}

TEST(Mutex, ExcludesThreadsOfOneRankToo) {
  const auto room = shared<Room>();
  on_ranks(2, [&](Transport& transport) {
    Mutex mutex(transport);
    const auto work = [&] {
      for (int i = 0; i < 20; ++i) {
        const std::scoped_lock lock(mutex);
        room->visit();
      }
    };
    const std::jthread first(work);
    const std::jthread second(work);
  });
  EXPECT_EQ(room->visits, 80);
}

TEST(Mutex, ABusyRankStallsNoOne) {
  const auto entered = shared<std::atomic<int>>();
  on_ranks(3, [&](Transport& transport) {
    Mutex mutex(transport);
    if (transport.rank() == 0) return await([&] { return *entered == 10 * (transport.size() - 1); });
    for (int i = 0; i < 10; ++i) {
      const std::scoped_lock lock(mutex);
      ++*entered;
    }
  });
}

TEST(Mutex, AThousandShareOneThreadThatAnswersForABusyRank) {
  constexpr int count = 1000;
  const auto entered = shared<std::atomic<int>>();
  on_ranks(2, [&](Transport& transport) {
    std::deque<Mutex> mutexes;
    for (int i = 0; i < count; ++i) mutexes.emplace_back(transport);
    EXPECT_LT(std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task")), 20);
    if (transport.rank() == 0) return await([&] { return *entered == count; });
    for (Mutex& mutex : mutexes) {
      const std::scoped_lock lock(mutex);
      ++*entered;
    }
  });
}

TEST(Mutex, AWaiterThatGivesUpLeavesTheRanksOtherThreadsTheirTurns) {
  const auto room = shared<Room>();
  on_ranks(2, [&](Transport& transport) {
    Mutex mutex(transport);
    const auto work = [&](std::uint64_t seed) {
      Random random(seed);
      for (int i = 0; i < 5; ++i) {
        if (const std::unique_lock hasty(mutex, random.below(500) * 1us); hasty) room->visit();
        const std::scoped_lock patient(mutex);
        room->visit();
      }
    };
    std::vector<std::jthread> threads;
    threads.reserve(20);
    for (int i = 0; i < 20; ++i) threads.emplace_back(work, i);
  });
  EXPECT_GE(room->visits, 2 * 20 * 5);
}

TEST(Mutex, TheTimerOfAnAbandonedRequestRunsWhileItsRankIsBusy) {
  const auto stage = shared<std::atomic<int>>();
  on_ranks(2, [&](Transport& transport) {
    Mutex mutex(transport, {.algorithm = "ricart-agrawala-implied", .delay_bound = 100ms});
    if (transport.rank() == 0) {
      if (mutex.try_lock_for(0s)) mutex.unlock();
      *stage = 1;
      return await([&] { return *stage == 2; });
    }
    await([&] { return *stage == 1; });
    const std::scoped_lock lock(mutex);
    *stage = 2;
  });
  EXPECT_EQ(*stage, 2);
}

TEST(Mutex, ARequestThatTimedOutNeverBlocksTheOthers) {
  const auto stage = shared<std::atomic<int>>();
  on_ranks(2, [&](Transport& transport) {
    Mutex mutex(transport, {.try_patience = 1ms});
    if (transport.rank() == 0) {
      mutex.lock();
      *stage = 1;
      await([&] { return *stage == 2; });
      mutex.unlock();
      for (int i = 0; i < 3; ++i) const std::scoped_lock lock(mutex);
      *stage = 3;
      return;
    }
    await([&] { return *stage == 1; });
    const auto deadline = std::chrono::steady_clock::now() + 20ms;
    EXPECT_FALSE(mutex.try_lock_until(deadline));
    EXPECT_GE(std::chrono::steady_clock::now(), deadline);
    EXPECT_FALSE(mutex.try_lock());
    *stage = 2;
    await([&] { return *stage == 3; });
    ASSERT_TRUE(mutex.try_lock_for(std::chrono::hours::max()));
    mutex.unlock();
  });
}

TEST(Mutex, TwoCanBeLockedTogetherInOppositeOrders) {
  const auto room = shared<Room>();
  on_ranks(2, [&](Transport& transport) {
    Mutex a(transport, {.try_patience = 10ms});
    Mutex b(transport, {.try_patience = 10ms});
    for (int i = 0; i < 5; ++i) {
      const std::scoped_lock both(transport.rank() == 0 ? a : b, transport.rank() == 0 ? b : a);
      room->visit();
    }
  });
  EXPECT_EQ(room->visits, 10);
}

TEST(Mutex, RicartAgrawalaSendsTwoMessagesForEachPeer) {
  on_ranks(4, [](Transport& transport) {
    Mutex mutex(transport);
    Channel meeting(transport);
    for (int i = 0; i < 5; ++i) const std::scoped_lock lock(mutex);
    barrier(meeting);
    EXPECT_EQ(mutex.messages_sent(), 5U * 2 * (transport.size() - 1));
  });
}

TEST(Mutex, ImpliedConsentNeedsAStatedBoundAndThenWaitsItOut) {
  on_ranks(2, [](Transport& transport) {
    EXPECT_THROW(Mutex(transport, {.algorithm = "ricart-agrawala-implied"}), UsageError);
    Mutex mutex(transport, {.algorithm = "ricart-agrawala-implied", .delay_bound = 10ms});
    if (transport.rank() != 0) return;
    const auto start = std::chrono::steady_clock::now();
    const std::scoped_lock lock(mutex);
    EXPECT_GE(std::chrono::steady_clock::now() - start, 20ms);
  });
}

TEST(Mutex, RefusesMisuse) {
  on_ranks(2, [](Transport& transport) {
    EXPECT_THROW(Mutex(transport, {.algorithm = "maekawa-1985"}), UsageError);
    Mutex mutex(transport);
    EXPECT_THROW(mutex.unlock(), UsageError);
    const std::scoped_lock lock(mutex);
    EXPECT_THROW(mutex.lock(), UsageError);
  });
}

TEST(Mutex, RanksThatDisagreeOnTheQuorumsNeverGetALock) {
  expect_failure_everywhere(3, "grid quorums", [](Transport& transport) {
    const Mutex mutex(transport,
                      {.algorithm = "maekawa", .quorums = transport.rank() == 1 ? "grid" : "cyclic"});
    ADD_FAILURE() << "the mutex was created";
  });
}

TEST(Mutex, RanksThatMakeThingsInDifferentOrdersGetAnErrorNotAHang) {
  const std::vector<std::function<std::shared_ptr<void>(Transport&)>> makers = {
      [](Transport& transport) { return std::make_shared<Mutex>(transport); },
      [](Transport& transport) { return std::make_shared<Mailbox<int>>(transport); },
      [](Transport& transport) { return std::make_shared<Detector>(transport); }};
  for (std::size_t usual = 0; usual < makers.size(); ++usual) {
    expect_failure_everywhere(2, "in the same order", [&](Transport& transport) {
      const auto first = makers[(usual + transport.rank()) % makers.size()](transport);
      const auto second = makers[(usual + 1 - transport.rank()) % makers.size()](transport);
      Detector(transport).wait();
    });
  }
}

TEST(Mutex, AHolderThatThrowsEndsEveryWaiter) {
  expect_failure_everywhere(3, "dropped the tray", [](Transport& transport) {
    Mutex mutex(transport);
    for (;;) {
      const std::scoped_lock lock(mutex);
      if (transport.rank() == 1) throw Error("dropped the tray");
    }
  });
}

TEST(PlainMpi, RefusesAMutex) {
  if (setting("TACET_TEST_PLAIN_MPI", 0) == 0) GTEST_SKIP() << "needs MPI_THREAD_SINGLE";
  expect_failure_everywhere(2, "MPI_THREAD_MULTIPLE",
                            [](Transport& transport) { const Mutex mutex(transport); });
}

}  // namespace
}  // namespace tacet::test
