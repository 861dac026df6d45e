#include <gmock/gmock.h>

#include <cmath>

#include "detector/ranks.hpp"

namespace tacet::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using namespace std::chrono_literals;

template <class Exception>
void expect_run_fails(Rank ranks, const char* cause, const Program& program) {
  EXPECT_THAT([&] { run_threads(ranks, program); }, ThrowsMessage<Exception>(HasSubstr(cause)));
}

TEST(Detector, ChoosesAndRefusesAlgorithmsByName) {
  run_threads(1, [](Transport& transport) {
    EXPECT_EQ(Detector(transport).algorithm(), "vector-counter");
    EXPECT_EQ(Detector(transport, {.algorithm = "credit"}).algorithm(), "credit-apart");
    EXPECT_THAT([&] { Detector(transport, {.algorithm = "safara"}); },
                ThrowsMessage<UsageError>(HasSubstr("safra")));
    EXPECT_THAT([&] { Detector(transport, {.algorithm = "dijkstra-scholten-one-root"}); },
                ThrowsMessage<UsageError>(HasSubstr("begin on one rank")));
    EXPECT_THROW(Detector(transport, {.algorithm = "echo-time-as-printed"}), UsageError);
    EXPECT_THROW(Detector(transport, {.neighbours = {{1}}}), UsageError);
  });
}

TEST(Detector, MisuseThrowsAndChangesNothing) {
  std::atomic<bool> tried = false;
  run_threads(2, [&](Transport& transport) {
    Post post(transport);
    Detector detector(transport);
    if (transport.rank() == 0) {
      EXPECT_THROW(detector.sent(2), UsageError);
      EXPECT_THROW(detector.received(-1), UsageError);
      EXPECT_THROW(detector.contribute(Reduce::bit_or, 1.5), UsageError);
      EXPECT_THROW(std::ignore = detector.result<int>(Reduce::sum), UsageError);
      post.send(detector, 1);
      EXPECT_FALSE(detector.idle());
      EXPECT_THROW(detector.sent(1), UsageError);
      EXPECT_THROW(detector.received(0), UsageError);
      EXPECT_THROW(detector.contribute(Reduce::sum, 1), UsageError);
      EXPECT_THROW(auto hold = detector.hold(), UsageError);
      EXPECT_THROW(auto worker = detector.worker(), UsageError);
      tried = true;
    }
    await(tried);
    EXPECT_EQ(post.receive_all(detector), transport.rank());
  });
}

TEST(Detector, EchoRefusesAMessageOffTheDeclaredGraph) {
  run_threads(3, [](Transport& transport) {
    const auto neighbours = transport.rank() == 1 ? std::vector{0, 2} : std::vector{1};
    Detector detector(transport, {.algorithm = "echo-time", .neighbours = neighbours});
    if (transport.rank() == 0) {
      EXPECT_THAT([&] { detector.sent(2); },
                  ThrowsMessage<UsageError>(HasSubstr("not a declared neighbour")));
    }
    detector.wait();
  });
}

TEST(Detector, ADisconnectedGraphStillEndsEverywhereAtOnce) {
  std::atomic<bool> finished = false;
  run_threads(3, [&](Transport& transport) {
    const Rank self = transport.rank();
    Detector detector(transport, {.algorithm = "echo-time",
                                  .neighbours = self == 2 ? std::vector<Rank>{} : std::vector{1 - self}});
    if (self == 2) {
      std::this_thread::sleep_for(10ms);
      finished = true;
    }
    detector.wait();
    EXPECT_TRUE(finished);
  });
}

TEST(Detector, RanksThatDisagreeGetAnErrorRatherThanAHang) {
  expect_run_fails<PeerError>(2, "but not the reverse", [](Transport& transport) {
    const auto neighbours = transport.rank() == 1 ? std::vector{0} : std::vector<Rank>{};
    Detector(transport, {.algorithm = "echo-time", .neighbours = neighbours}).wait();
  });
  expect_run_fails<PeerError>(2, "runs four-counter", [](Transport& transport) {
    Detector(transport, {.algorithm = transport.rank() == 0 ? "auto" : "four-counter"}).wait();
  });
  expect_run_fails<PeerError>(3, "rank 1 destroyed its detector before phase 1 ended",
                              [](Transport& transport) {
                                Detector detector(transport);
                                detector.wait();
                                if (transport.rank() != 1) detector.wait();
                              });
}

TEST(Detector, AMessageToItselfCounts) {
  run_threads(1, [](Transport& transport) {
    Detector detector(transport);
    detector.sent(0, 2);
    detector.received(0);
    EXPECT_FALSE(detector.idle());
    detector.received(0);
    EXPECT_TRUE(detector.idle());
    EXPECT_EQ(detector.statistics().basic_sent, 2);
    EXPECT_EQ(detector.statistics().basic_received, 2);
  });
}

TEST(Detector, ReductionsArriveWithTheVerdict) {
  for (const char* algorithm : {"auto", "safra"}) {
    std::array<double, 20> sums{};
    run_threads(20, [&](Transport& transport) {
      Detector detector(transport, {.algorithm = algorithm});
      const Rank self = transport.rank();
      detector.contribute(Reduce::sum, self);
      detector.contribute(Reduce::sum, 1 / (self + 3.0), 1);
      detector.contribute(Reduce::min, 5 - self);
      detector.contribute(Reduce::bit_or, 1U << self);
      if (self == 7) detector.contribute(Reduce::max, ~std::uint64_t{0});
      if (self == 8) detector.contribute(Reduce::max, -1);
      detector.wait();
      EXPECT_EQ(detector.result<int>(Reduce::sum), 190);
      EXPECT_EQ(detector.result<int>(Reduce::min), -14);
      EXPECT_EQ(detector.result<unsigned>(Reduce::bit_or), 0xfffff);
      EXPECT_EQ(detector.result<std::uint64_t>(Reduce::max), ~std::uint64_t{0});
      sums.at(self) = detector.result<double>(Reduce::sum, 1);
      detector.wait();
      EXPECT_EQ(detector.result<int>(Reduce::sum), 0);
      EXPECT_EQ(detector.result<double>(Reduce::max), -INFINITY);
    });
    EXPECT_NEAR(sums[0], 2.1908, 1e-4);
    EXPECT_THAT(sums, ::testing::Each(sums[0]));
  }
}

TEST(Detector, ScopesAreIndependent) {
  run_threads(2, [](Transport& transport) {
    Detector slow(transport);
    Detector quick(transport);
    Detector::Hold hold = slow.hold();
    for (int phase = 0; phase < 3; ++phase) {
      EXPECT_FALSE(slow.idle());
      quick.wait();
    }
    hold.release();
    slow.wait();
    EXPECT_EQ(std::pair(slow.phase(), quick.phase()), std::pair(1UL, 3UL));
  });
}

TEST(Detector, ANestedScopeHoldsItsGrandparentThoughItsParentIsGone) {
  run_threads(1, [](Transport& transport) {
    Detector outer(transport);
    {
      Detector inner = outer.nested().nested();
      inner.sent(0);
      ASSERT_FALSE(ends_meanwhile(outer));
      inner.received(0);
      inner.wait();
    }
    outer.wait();
  });
}

TEST(Detector, ANestedScopeHoldsItsParent) {
  run_threads(2, [](Transport& transport) {
    Post post(transport);
    Detector outer(transport);
    Detector inner = outer.nested();
    for (int phase = 0; phase < 2; ++phase) {
      post.send(inner, 1 - transport.rank());
      ASSERT_FALSE(ends_meanwhile(outer));
      EXPECT_EQ(post.receive_all(inner), 1);
      outer.wait();
    }
  });
}

TEST(Detector, AnyThreadReleasesAHoldAndAHoldMayOutliveItsDetector) {
  run_threads(1, [](Transport& transport) {
    Detector::Hold last;
    Detector detector(transport);
    std::atomic<bool> released = false;
    const std::jthread timer([&, hold = detector.hold()]() mutable {
      std::this_thread::sleep_for(5ms);
      released = true;
      hold.release();
    });
    detector.wait();
    EXPECT_TRUE(released);
    last = detector.hold();
  });
}

TEST(Detector, AReportNamesASendThatWasNotCounted) {
  std::atomic<bool> reported = false;
  run_threads(2, [&](Transport& transport) {
    Detector detector(transport, {.survey_time = 10ms});
    if (transport.rank() == 1) detector.received(0);
    while (!reported) {
      const auto report = detector.wait_for(0s);
      ASSERT_TRUE(report);
      if (report->uncounted == std::vector{StallReport::Imbalance{1, 1}}) reported = true;
    }
    EXPECT_TRUE(detector.wait_for(0s));
  });
}

TEST(Detector, EveryWorkerThatReachesItsDeadlineGetsAReport) {
  run_threads(1, [](Transport& transport) {
    Detector detector(transport, {.survey_time = 20ms});
    Detector worker = detector.worker();
    const auto hold = detector.hold();
    const std::jthread other([&] { EXPECT_TRUE(worker.wait_for(0s)); });
    EXPECT_TRUE(detector.wait_for(0s));
  });
}

TEST(StallReport, ItsTextStaysShort) {
  StallReport report{.phase = 2, .busy = {1, 4, 5, 6, 7}};
  EXPECT_EQ(to_text(report), "phase 2 has not ended: busy: ranks 1, 4-7");
  for (int rank = 10; rank < 100'000; rank += 2) report.busy.push_back(rank);
  EXPECT_THAT(to_text(report), ::testing::EndsWith("34, 36 and 49981 more"));
}

}  // namespace
}  // namespace tacet::testing
