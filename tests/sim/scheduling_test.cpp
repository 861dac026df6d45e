#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <stdexcept>
#include <string>

#include "tacet/base/error.hpp"
#include "tacet/sim/detail/delay.hpp"
#include "tacet/sim/detail/event_queue.hpp"
#include "tacet/sim/detail/statistics.hpp"
#include "tacet/sim/detail/trials.hpp"
#include "tacet/sim/fifo_links.hpp"

namespace tacet::sim {
namespace {

void compare_with_sorted_map(Ticks reach) {
  Random random(reach);
  EventQueue<std::string> queue;
  std::multimap<Ticks, std::string> expected;
  for (int step = 0; step < 20'000 || !expected.empty(); ++step) {
    const bool filling = step < 20'000 && random.next() % 100 < (step % 2000 < 1000 ? 70U : 30U);
    if (filling || expected.empty()) {
      const Ticks time = queue.now() + (random.next() % reach);
      queue.push(time, std::to_string(step));
      expected.emplace(time, std::to_string(step));
      continue;
    }
    if (step % 500 == 0) {
      std::size_t visited = 0;
      queue.for_each([&](const std::string& event) { visited += event.empty() ? 0 : 1; });
      ASSERT_EQ(visited, expected.size());
    }
    ASSERT_EQ(queue.size(), expected.size());
    ASSERT_EQ(queue.pop(), expected.begin()->second);
    ASSERT_EQ(queue.now(), expected.begin()->first);
    expected.erase(expected.begin());
  }
  EXPECT_TRUE(queue.empty());
}

TEST(EventQueue, PopsByTimeThenByOrderOfPush) {
  for (const Ticks reach : {1U, 3U, 64U, 100U, 1000U, 4096U, 4200U, 9000U, 1'000'000U})
    compare_with_sorted_map(reach);
}

TEST(FifoLinks, HoldsBackOnlyWhatWouldOvertake) {
  Random random(1);
  FifoLinks links;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Ticks> last;
  for (Ticks now = 0; now < 20'000; ++now) {
    const auto from = static_cast<std::uint32_t>(random.next() % 40);
    const auto to = static_cast<std::uint32_t>(random.next() % 40);
    const Ticks wanted = now + 1 + (random.next() % 1000);
    Ticks& expected = last[{from, to}];
    expected = std::max(expected, wanted);
    ASSERT_EQ(links.arrival(from, to, now, wanted), expected);
  }
}

Summary sample(const Delay& delay) {
  Random random(1);
  Summary summary;
  for (int i = 0; i < 100'000; ++i) summary.add(delay.to_units(delay.draw(random)));
  return summary;
}

TEST(Delay, DrawsWhatItsTextSays) {
  EXPECT_EQ(sample(Delay::parse("unit")).min(), 1);
  EXPECT_EQ(sample(Delay::parse("unit")).max(), 1);
  const Summary uniform = sample(Delay::parse("uniform:1:1000"));
  EXPECT_EQ(uniform.min(), 1);
  EXPECT_EQ(uniform.max(), 1000);
  EXPECT_NEAR(uniform.mean(), 500.5, 3);
  EXPECT_NEAR(sample(Delay::parse("uniform:0.001:0.002")).mean(), 0.0015, 0.00001);
  EXPECT_NEAR(sample(Delay::parse("exponential:5e6")).mean(), 5e6, 5e4);
  EXPECT_GT(sample(Delay::parse("uniform:0:1")).min(), 0);
  EXPECT_EQ(Delay::parse("uniform:0.5:2.0").text(), "uniform:0.5:2");
}

TEST(Delay, RefusesWhatItCannotDraw) {
  for (const char* text :
       {"", "normal:1", "uniform:1", "uniform:2:1", "uniform:0:0", "uniform:-1:5", "uniform:1:2:3",
        "uniform:nan:1", "exponential", "exponential:0", "exponential:inf", "exponential:1s"}) {
    EXPECT_THROW(Delay::parse(text), UsageError) << text;
  }
}

TEST(Summary, GivesStudentsInterval) {
  Summary summary;
  summary.add(1);
  EXPECT_TRUE(std::isnan(summary.ci95()));
  for (int value = 2; value <= 5; ++value) summary.add(value);
  EXPECT_EQ(summary.mean(), 3);
  EXPECT_NEAR(summary.ci95(), 1.963, 0.001);
  for (int value = 6; value <= 21; ++value) summary.add(value);
  EXPECT_NEAR(summary.ci95(), 2.824, 0.001);
}

TEST(Trials, CollectsInOrderOfSeedOnAnyNumberOfThreads) {
  for (const unsigned threads : {0U, 1U, 5U}) {
    std::uint64_t next = 7;
    std::atomic<std::uint64_t> reported = 0;
    run_trials(
        {.count = 5000, .seed = 7, .threads = threads, .progress = [&](auto&&...) { ++reported; }},
        [](std::uint64_t seed) { return 2 * seed; },
        [&](std::uint64_t seed, std::uint64_t result) {
          EXPECT_EQ(seed, next++);
          EXPECT_EQ(result, 2 * seed);
        });
    EXPECT_EQ(next, 5007);
    EXPECT_EQ(reported, 5000);
  }
}

TEST(Trials, RethrowsTheFirstFailure) {
  try {
    parallel_for(1000, 4, [](std::size_t i) {
      if (i >= 300) throw std::runtime_error(std::to_string(i));
    });
    FAIL() << "nothing was thrown";
  } catch (const std::runtime_error& error) {
    EXPECT_STREQ(error.what(), "300");
  }
}

}  // namespace
}  // namespace tacet::sim
