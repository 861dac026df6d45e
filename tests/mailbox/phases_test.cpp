// When a Mailbox says that the work is done. Several tests repeat a public failure of another library.

#include <algorithm>
#include <array>
#include <atomic>
#include <future>

#include "mailbox/ranks.hpp"
#include "tacet/base/detail/random.hpp"
#include "tacet/base/error.hpp"
#include "tacet/runtime/mailbox.hpp"

namespace tacet::test {
namespace {

using namespace std::chrono_literals;

struct Token {
  std::uint64_t phase;
  std::uint64_t hops;
};

// The true number of messages of each phase (modulo 4) that are sent and not yet handled to the end.
using Outstanding = std::array<std::atomic<std::int64_t>, 4>;

void dawdle(Random& random) {
  if (random.chance(0.02)) std::this_thread::sleep_for(random.below(200) * 1us);
  if (random.chance(0.05)) std::this_thread::yield();
}

// Back-to-back phases of branching tokens, with random delays. Each verdict is judged by the true state.
void run_phases(Rank ranks, const MailboxOptions& options, std::uint64_t phases) {
  const auto outstanding = shared<Outstanding>();
  const auto started = shared<std::atomic<std::uint64_t>>();
  on_ranks(ranks, [&](Transport& transport) {
    SCOPED_TRACE(options.detector + " on " + std::to_string(transport.size()) + " ranks");
    Mailbox<Token> mail(transport, options);
    Random random(phases, mail.rank());
    const auto scatter = [&](std::uint64_t hops) {
      for (auto count = random.below(3); count > 0; --count) {
        ++(*outstanding)[mail.phase() % 4];
        mail.contribute(Reduce::sum, 1);
        mail.send(static_cast<Rank>(random.below(mail.size())), {mail.phase(), hops});
      }
    };
    mail.on([&](Token token) {
      ensure(token.phase == mail.phase(), "a message is handled in the phase that it was sent in");
      dawdle(random);
      if (token.hops > 0) scatter(token.hops - 1);
      mail.contribute(Reduce::sum, -1);
      --(*outstanding)[token.phase % 4];
    });
    for (std::uint64_t phase = 0; phase < phases; ++phase) {
      dawdle(random);
      scatter(random.below(4));
      mail.contribute(Reduce::sum, phase, 1);
      ++*started;
      mail.wait();
      ensure(*started >= (phase + 1) * mail.size(), "a verdict waits for every rank");
      ensure((*outstanding)[phase % 4] == 0, "a verdict waits for every message");
      ensure(mail.result<int>(Reduce::sum) == 0, "the sum counts every send and every handler");
      ensure(mail.result<std::uint64_t>(Reduce::sum, 1) == phase * mail.size(), "the sum is this phase's");
    }
    EXPECT_EQ(mail.phase(), phases);
  });
}

// YGM's issue 224 and TTG's 118: the next phase's messages reached a rank still in the last.
// PaRSEC's 634: completion raced with reuse.
TEST(Phases, FollowEachOtherWithoutABarrierAndNeverEndEarly) {
  run_phases(4, {}, setting("TACET_TEST_PHASES", 500));
}

TEST(Phases, EndExactlyWithEveryDetectorByOneHopOrTwo) {
  const auto phases = setting("TACET_TEST_PHASES", 500) / 50;
  for (const std::string& detector : detector_names()) {
    run_phases(1, {.detector = detector}, 3);
    run_phases(3, {.detector = detector}, phases);
    run_phases(7, {.detector = detector, .max_direct_ranks = 0}, phases);
  }
}

TEST(Phases, MakeProgressOnFarMoreRanksThanCores) {
  run_phases(64, {}, 10);
  run_phases(64, {.detector = "echo-time", .max_direct_ranks = 0}, 2);
}

// Charm++'s issue 1658: an early verdict with aggregation on.
TEST(Phases, AMessageInAnOpenBatchIsInFlight) {
  const auto impatient = shared<std::atomic<bool>>();
  on_ranks(2, [&](Transport& transport) {
    Mailbox<int> mail(transport);
    mail.on([](int) {});
    if (mail.rank() == 0) {
      mail.send(1, 0);
      // Even a rank that goes behind its mailbox's back to say that it is idle gets no verdict.
      await([&] { return mail.detector().idle() || *impatient; });
      EXPECT_EQ(mail.phase(), 0U);
    } else {
      EXPECT_TRUE(mail.wait_for(10ms).has_value());
      *impatient = true;
    }
    mail.wait();
    EXPECT_EQ(mail.statistics().messages_handled, static_cast<std::uint64_t>(mail.rank()));
  });
}

// TTG's issue 147 and Quinoa's 334: an early verdict with a timer or transfer pending.
TEST(Phases, AHoldKeepsThePhaseOpenForOutsideWork) {
  on_ranks(3, [](Transport& transport) {
    Mailbox<int> mail(transport);
    Detector::Hold hold;
    std::future<void> timer;
    mail.on([&](int left) {
      if (left == 0) return;
      hold = mail.hold("a timer");
      timer = std::async(std::launch::async, [] { std::this_thread::sleep_for(30ms); });
    });
    if (mail.rank() == 0) mail.send(1, 1);
    mail.wait([&] {
      if (timer.valid() && timer.wait_for(0s) == std::future_status::ready) {
        timer.get();
        mail.broadcast(0);
        hold.release();
      }
      return false;
    });
    EXPECT_EQ(mail.statistics().messages_handled, mail.rank() == 1 ? 2U : 1U);
  });
}

// Realm's issue 428: a detector that gave up after ten tries.
TEST(Phases, NoNumberOfNearEndingsBringsAVerdict) {
  for (const std::string& detector : detector_names()) {
    on_ranks(2, [&](Transport& transport) {
      Mailbox<int> mail(transport, {.detector = detector});
      mail.on([&](int left) {
        std::this_thread::sleep_for(100us);
        if (left > 0) mail.send(next(transport), left - 1);
      });
      if (mail.rank() == 0) mail.send(0, 59);
      mail.wait();
      EXPECT_EQ(mail.statistics().messages_handled, 30U) << detector;
    });
  }
}

// vt's issues 500 and 1062, and Charm++'s 3860: false or endless warnings of a hang, and a silent one.
TEST(Phases, ADeadlineReportsWhoIsBusyOrHeldAndWaitingResumes) {
  const auto reported = shared<std::atomic<bool>>();
  on_ranks(3, [&](Transport& transport) {
    Mailbox<int> mail(transport);
    mail.on([](int) {});
    if (mail.rank() == 0) {
      mail.send(2, 0);
      const std::vector<StallReport::Held> held{{1, {"a download"}}};
      std::optional<StallReport> report;
      await([&] {
        return (report = mail.wait_for(1ms)).value().held == held;
      });  // Rank 1 may be slow to answer.
      EXPECT_EQ(report->busy, std::vector{2});
      *reported = true;
    } else if (mail.rank() == 1) {
      const auto hold = mail.hold("a download");
      await([&] { return mail.done() || *reported; });
    } else {
      await([&] { return reported->load(); });
    }
    EXPECT_FALSE(mail.wait_for(10min).has_value());
    EXPECT_EQ(mail.phase(), 1U);
  });
}

TEST(Phases, ADeadlineReportsARankThatIsIdleButNotReceiving) {
  const auto reported = shared<std::atomic<bool>>();
  on_ranks(2, [&](Transport& transport) {
    Mailbox<int> mail(transport);
    mail.on([](int) {});
    if (mail.rank() == 0) {
      mail.send(1, 0);
      std::optional<StallReport> report;
      await([&] { return (report = mail.wait_for(1ms)).value().busy.empty(); });
      EXPECT_EQ(report->short_of_messages, (std::vector<StallReport::Imbalance>{{1, 1}}));
      *reported = true;
    } else {
      await([&] { return mail.detector().idle() || *reported; });
    }
    mail.wait();
  });
}

TEST(Phases, LocalWorkKeepsARankBusyWhileItsMessagesStillFlow) {
  on_ranks(2, [](Transport& transport) {
    Mailbox<int> mail(transport);
    bool answered = false;
    mail.on([&](int left) { left > 0 ? mail.send(0, 0) : void(answered = true); });
    if (mail.rank() == 0) mail.send(1, 1);
    mail.wait([&] { return mail.rank() == 0 && !answered; });
    EXPECT_EQ(answered, mail.rank() == 0);
  });
}

TEST(Phases, WorkFromNowhereOnAnIdleRankIsAnErrorNotAnEarlyVerdict) {
  for (const bool by_sending : {false, true}) {
    expect_failure_everywhere(2, "idle", [&](Transport& transport) {
      Mailbox<int> mail(transport);
      mail.on([](int) {});
      mail.wait([&] {
        if (mail.rank() == 1) return true;
        if (by_sending && mail.detector().is_idle()) mail.send(0, 0);
        return !by_sending && mail.detector().is_idle();
      });
    });
  }
}

TEST(Phases, IndependentMailboxesEndApart) {
  on_ranks(3, [](Transport& transport) {
    Mailbox<int> slow(transport);
    Mailbox<std::string> quick(transport, {.detector = "echo-priority"});
    slow.on([](int) {});
    quick.on([](const std::string&) {});
    slow.broadcast(0);
    slow.flush();
    for (int phase = 0; phase < 3; ++phase) {
      quick.send(next(transport), "hello");
      quick.wait();
    }
    EXPECT_EQ(slow.statistics().messages_handled, 0U);
    slow.wait();
    EXPECT_EQ(quick.statistics().messages_handled, 3U);
    EXPECT_EQ(slow.statistics().messages_handled, static_cast<std::uint64_t>(slow.size()));
  });
}

TEST(Phases, AnOuterPhaseOutlastsANestedOne) {
  on_ranks(3, [](Transport& transport) {
    Mailbox<int> outer(transport);
    Mailbox<int> inner(outer.detector());
    outer.on([](int) {});
    inner.on([&](int left) { left > 0 ? inner.send(next(transport), left - 1) : outer.broadcast(0); });
    if (inner.rank() == 0) inner.send(0, 20);
    outer.wait([&] {
      if (inner.phase() == 0) inner.done();
      return false;
    });
    EXPECT_EQ(inner.phase(), 1U);
    EXPECT_EQ(outer.statistics().messages_handled, 1U);
  });
}

}  // namespace
}  // namespace tacet::test
