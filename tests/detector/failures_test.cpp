// Ways in which other detectors have failed in public, each named by its report. The race between completion
// and reuse is in soak_test.cpp.

#include <gmock/gmock.h>

#include "detector/ranks.hpp"

namespace tacet::testing {
namespace {

using ::testing::ElementsAre;
using namespace std::chrono_literals;

class Failures : public ::testing::TestWithParam<const char*> {
 protected:
  static DetectorOptions options() { return {.algorithm = GetParam(), .survey_time = 20ms}; }
};

// charmplusplus/charm 1658
TEST_P(Failures, AMessageInAnUnsentBufferIsInFlight) {
  run_threads(2, [](Transport& transport) {
    Post post(transport);
    Detector detector(transport, options());
    if (transport.rank() == 0) {
      detector.sent(1);
      ASSERT_FALSE(ends_meanwhile(detector));
      post.send_uncounted(detector, 1);
    }
    EXPECT_EQ(post.receive_all(detector), transport.rank());
  });
}

// llnl/ygm 224, TESSEorg/ttg 118
TEST_P(Failures, ARankStillInTheLastPhaseIsNotConfusedByTheNext) {
  run_threads(3, [](Transport& transport) {
    Post post(transport);
    Detector detector(transport, options());
    for (std::uint64_t phase = 0; phase < 20; ++phase) {
      post.send(detector, (transport.rank() + 1) % 3, phase);
      std::vector<std::uint64_t> received;
      detector.wait([&] {
        if (transport.rank() == 2) nap();
        const auto number = post.receive(detector);
        if (number) received.push_back(*number);
        return number.has_value();
      });
      EXPECT_THAT(received, ElementsAre(phase));
    }
  });
}

// TESSEorg/ttg 147, quinoacomputing/quinoa 334
TEST_P(Failures, APendingTimerHoldsThePhaseAndMayThenSend) {
  run_threads(2, [](Transport& transport) {
    Post post(transport);
    Detector detector(transport, options());
    if (transport.rank() == 1) {
      const auto timer = detector.hold("timer");
      ASSERT_FALSE(ends_meanwhile(detector));
      post.send(detector, 0);
    }
    EXPECT_EQ(post.receive_all(detector), 1 - transport.rank());
  });
}

// StanfordLegion/realm 428
TEST_P(Failures, NoNumberOfTriesMakesAVerdict) {
  run_threads(2, [](Transport& transport) {
    Post post(transport);
    Detector detector(transport, options());
    if (transport.rank() == 0) {
      detector.sent(1);
      for (int tries = 0; tries < 20'000; ++tries) ASSERT_FALSE(detector.idle());
      for (int surveys = 0; surveys < 2; ++surveys) ASSERT_TRUE(detector.wait_for(0s));
      post.send_uncounted(detector, 1);
    }
    EXPECT_EQ(post.receive_all(detector), transport.rank());
  });
}

// DARMA-tasking/vt 500 and 1062, charmplusplus/charm 3860
TEST_P(Failures, OneReportTellsSlowHeldAndLostApart) {
  std::atomic<bool> reported = false;
  run_threads(5, [&](Transport& transport) {
    Post post(transport);
    Detector detector(transport, options());
    Detector::Hold hold;
    if (transport.rank() == 0) {
      detector.sent(3, 2);
      post.send(detector, 4);
      // A loaded machine may keep an idle rank from answering in time, so it asks until all have.
      const std::string expected =
          "phase 0 has not ended: busy: rank 1; rank 2 is held by checkpoint; rank 3 is short of 2 messages";
      std::optional<StallReport> report;
      for (int tries = 0; tries < 1000 && (!report || to_text(*report) != expected); ++tries) {
        report = detector.wait_for(1ms);
      }
      reported = true;
      EXPECT_EQ(to_text(report.value()), expected);
      EXPECT_THAT(report->busy, ElementsAre(1));
      EXPECT_THAT(report->held, ElementsAre(StallReport::Held{2, {"checkpoint"}}));
      EXPECT_THAT(report->short_of_messages, ElementsAre(StallReport::Imbalance{3, 2}));
      post.send_uncounted(detector, 3);
      post.send_uncounted(detector, 3);
    }
    if (transport.rank() == 1) await(reported);
    if (transport.rank() == 2) hold = detector.hold("checkpoint");
    detector.wait([&] {
      if (reported) hold.release();
      return post.receive(detector).has_value();
    });
  });
}

// hpc/libcircle 45. The detector never waits to send, and little piles up for a rank that is not reading.
TEST(FailuresOfTheDefault, ABusyRankNeitherBlocksNorIsFlooded) {
  std::atomic<bool> finished = false;
  run_threads(3, [&](Transport& transport) {
    Post post(transport);
    Detector detector(transport);
    if (transport.rank() == 0) await(finished);
    if (transport.rank() == 1) post.send(detector, 2, 400);
    detector.wait([&] {
      const auto hops = post.receive(detector);
      if (hops && *hops > 0) post.send(detector, 3 - transport.rank(), *hops - 1);
      if (hops == 0) {
        EXPECT_LE(detector.statistics().control_messages, 2 * 32 + 3);  // Two windows, receipts and a hello.
        finished = true;
      }
      return false;
    });
  });
}

INSTANTIATE_TEST_SUITE_P(Algorithms, Failures,
                         ::testing::Values("auto", "echo-time", "echo-priority", "four-counter", "credit"));

}  // namespace
}  // namespace tacet::testing
