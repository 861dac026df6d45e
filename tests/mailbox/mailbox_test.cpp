// What a Mailbox carries, and what it refuses.

#include "tacet/runtime/mailbox.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <numeric>
#include <set>

#include "mailbox/ranks.hpp"
#include "tacet/base/error.hpp"

namespace tacet::test {

struct Point {
  double x, y;
  bool operator==(const Point&) const = default;
};

struct Parcel {
  std::string name;
  std::vector<Point> outline;
  std::vector<std::string> notes;
  std::map<std::string, int> stock;
  std::pair<int, std::string> label;
  TACET_FIELDS(name, outline, notes, stock, label);
  bool operator==(const Parcel&) const = default;
};

namespace {

static_assert(runtime::Plain<Point> && runtime::Plain<std::array<int, 3>>);
static_assert(runtime::Borrowed<const char*> && runtime::Borrowed<std::string_view> &&
              runtime::Borrowed<std::span<int>> && runtime::Borrowed<std::span<int, 3>>);

TEST(Mailbox, CarriesEveryKindOfMessageInOrder) {
  struct Nothing {};
  const Parcel parcel{"crate", {{1, 2}, {3, 4}}, {"", "this way up"}, {{"nails", 40}}, {7, "seven"}};
  on_ranks(3, [&](Transport& transport) {
    Mailbox<Point, std::string, Parcel, Nothing> mail(transport);
    std::string log;
    mail.on([&](Point point) { log += point == Point{1, 2} ? "point " : "wrong "; });
    mail.on([&](const std::string& text) { log += "'" + text + "' "; });
    mail.on([&](Parcel&& got) { log += got == parcel ? "parcel " : got == Parcel{} ? "bare " : "wrong "; });
    mail.on(
        [&](Nothing, Rank from) { log += (from + 1) % mail.size() == mail.rank() ? "nothing" : "wrong"; });
    mail.send(next(transport), Point{1, 2});
    mail.send(next(transport), "");
    mail.send(next(transport), "text");
    mail.send(next(transport), parcel);
    mail.send(next(transport), Parcel{});
    mail.send(next(transport), Nothing{});
    mail.wait();
    EXPECT_EQ(log, "point '' 'text' parcel bare nothing");
    EXPECT_EQ(mail.statistics().messages_handled, 6U);
  });
}

TEST(Mailbox, CarriesOneHundredMegabytesBetweenSmallMessages) {
  const std::size_t bytes = setting("TACET_TEST_LARGE_BYTES", 100'000'000);
  on_ranks(2, [&](Transport& transport) {
    Mailbox<std::string> mail(transport);
    std::string large(bytes, 'x');
    for (std::size_t at = 0; at < bytes; at += 1001) large[at] = static_cast<char>(at % 251);
    const std::vector<std::string_view> expected{"before", large, "after"};
    std::size_t seen = 0;
    mail.on([&](const std::string& text) { EXPECT_TRUE(text == expected.at(seen++)); });
    if (mail.rank() == 0) {
      mail.send(1, "before");
      mail.send(1, large);
      mail.send(1, "after");
    }
    mail.wait();
    EXPECT_EQ(seen, mail.rank() == 1 ? 3U : 0U);
  });
}

TEST(Mailbox, BroadcastsAndSendsArriveOnceAndInOrderByOneHopOrTwo) {
  for (const Rank ranks : {1, 5, 7, 64}) {
    for (const Rank direct : {0, ranks}) {
      on_ranks(ranks, [&](Transport& transport) {
        Mailbox<int> mail(transport, {.batch_bytes = 100, .max_direct_ranks = direct});
        std::vector<int> expected(mail.size());
        mail.on([&](int number, Rank from) { EXPECT_EQ(number, expected[from]++); });
        for (int number = 0; number < 6; number += 2) {
          mail.broadcast(number);
          for (Rank to = 0; to < mail.size(); ++to) mail.send(to, number + 1);
        }
        mail.wait();
        EXPECT_EQ(expected, std::vector<int>(mail.size(), 6));
      });
    }
  }
}

TEST(Routes, TakeAtMostTwoHopsBetweenFewMutualNeighbours) {
  for (const Rank size : {1, 2, 3, 5, 7, 10, 16, 17, 43, 57}) {
    std::vector<runtime::Routes> routes;
    std::set<std::pair<Rank, Rank>> links;
    for (Rank rank = 0; rank < size; ++rank) {
      for (const Rank other : routes.emplace_back(rank, size, true).neighbours()) links.emplace(rank, other);
    }
    for (const auto& [a, b] : links) ASSERT_TRUE(links.contains({b, a}));
    for (Rank pair = 0; pair < size * size; ++pair) {
      const Rank from = pair / size;
      const Rank to = pair % size;
      const Rank via = routes[from].next_hop(to);
      ASSERT_TRUE(from == to ? via == to : links.contains({from, via}));
      ASSERT_EQ(routes[via].next_hop(to), to);
    }
  }
  EXPECT_EQ(runtime::Routes(0, 100'000, true).neighbours().size(), 631U);
}

TEST(Mailbox, AHandlersExceptionEndsEveryRankWithItsMessage) {
  expect_failure_everywhere(4, "the handler choked", [](Transport& transport) {
    Mailbox<int> mail(transport);
    mail.on([&](int left) {
      if (left == 0) throw std::runtime_error("the handler choked");
      mail.send(next(transport), left - 1);
    });
    if (mail.rank() == 0) mail.send(0, 10);
    try {
      mail.wait();
      ADD_FAILURE() << "a verdict after a failure";
    } catch (const std::exception&) {
      mail.wait();  // Catching it does not bring the run back.
    }
  });
}

TEST(Mailbox, AnExceptionOutsideHandlersKeepsItsMessageToo) {
  expect_failure_everywhere(3, "no such file", [](Transport& transport) {
    Mailbox<int> mail(transport);
    if (mail.rank() == 1) throw UsageError("no such file");
    mail.wait();
  });
}

TEST(Mailbox, ARankThatSwallowsItsExceptionStillEndsTheOthers) {
  expect_failure_everywhere(3, "an exception destroyed a Mailbox", [](Transport& transport) {
    try {
      Mailbox<int> mail(transport);
      if (mail.rank() == 1) throw std::bad_alloc();
      mail.wait();
    } catch (const std::bad_alloc&) {
      Mailbox<int>(transport).wait();
    }
  });
}

TEST(Mailbox, ARankThatSkipsAPhaseIsAnErrorNotAHang) {
  expect_failure_everywhere(4, "rank 2", [](Transport& transport) {
    Mailbox<int> mail(transport);
    mail.wait();
    if (mail.rank() != 2) mail.wait();
  });
}

TEST(Mailbox, ForgettingToWaitIsAnErrorNotALostMessage) {
  expect_failure_everywhere(2, "call wait() first",
                            [](Transport& transport) { Mailbox<int>(transport).send(0, 1); });
}

TEST(Mailbox, AMessageWithNoHandlerIsAnError) {
  expect_failure_everywhere(2, "no handler", [](Transport& transport) {
    Mailbox<int> mail(transport);
    mail.send(0, 1);
    mail.wait();
  });
}

TEST(Mailbox, RanksThatDisagreeOnTypesOrRoutesAreAnError) {
  const auto ping_pong = [](auto&& mail) {
    mail.on([&](char) { mail.send(mail.size() - 1 - mail.rank(), char{}); });
    mail.send(mail.rank(), char{});
    mail.wait();
  };
  expect_failure_everywhere(2, "types of 1, 8 bytes", [&](Transport& transport) {
    if (transport.rank() == 0) ping_pong(Mailbox<char, double>(transport));
    if (transport.rank() == 1) ping_pong(Mailbox<char, float>(transport));
  });
  expect_failure_everywhere(4, "two hops", [&](Transport& transport) {
    ping_pong(Mailbox<char>(transport, {.max_direct_ranks = transport.rank() == 0 ? 0 : 4}));
  });
}

TEST(Mailbox, RefusesMisuseAndCarriesOn) {
  on_ranks(2, [](Transport& transport) {
    EXPECT_THROW(Mailbox<int>(transport, {.detector = "echo-time-as-printed"}), UsageError);
    EXPECT_THROW(Mailbox<int>(transport, {.batch_bytes = 0}), UsageError);
    Mailbox<int> mail(transport);
    mail.on([&](int) {
      EXPECT_THROW(mail.wait(), UsageError);
      EXPECT_THROW(mail.poll(), UsageError);
    });
    EXPECT_THROW(mail.send(2, 0), UsageError);
    EXPECT_THROW(mail.send(-1, 0), UsageError);
    mail.send(next(transport), 0);
    mail.wait();
    EXPECT_EQ(mail.statistics().messages_handled, 1U);
  });
}

// Flow control.

using Kilobyte = std::array<char, 1000>;
constexpr std::size_t bound = 50'000;
MailboxOptions narrow() {
  return {.batch_bytes = 4000, .send_bound_bytes = bound, .max_backlog_bytes = 100 * bound};
}

// As in libcircle's issue 45, where blocking sends in a cycle stalled a job.
TEST(Flood, RanksThatFloodEachOtherInACycleAllFinishWithinTheBound) {
  on_ranks(3, [](Transport& transport) {
    Mailbox<Kilobyte> mail(transport, narrow());
    mail.on([](const Kilobyte&) {});
    for (int i = 0; i < 2000; ++i) mail.send(next(transport), {});
    mail.wait();
    EXPECT_EQ(mail.statistics().messages_handled, 2000U);
    EXPECT_LE(mail.statistics().peak_backlog_bytes, bound + 8000);
  });
}

TEST(Flood, ASenderWaitsForASlowReceiverEvenThroughARelay) {
  for (const Rank direct : {0, 4}) {
    const auto sent = shared<std::atomic<std::size_t>>();
    on_ranks(4, [&](Transport& transport) {
      MailboxOptions options = narrow();
      options.max_direct_ranks = direct;
      Mailbox<Kilobyte> mail(transport, options);
      mail.on([](const Kilobyte&) {});
      const Rank last = mail.size() - 1;
      for (; mail.rank() == 0 && *sent < 1000; ++*sent) mail.send(last, {});
      if (mail.rank() == last) {
        await([&] { return *sent * sizeof(Kilobyte) > bound / 2; });
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
        EXPECT_LT(*sent * sizeof(Kilobyte), 3 * bound);
      }
      mail.wait();
      EXPECT_EQ(mail.statistics().messages_handled, mail.rank() == last ? 1000U : 0U);
    });
  }
}

TEST(Flood, RanksThatFloodEachOtherThroughDifferentMailboxesDoNotDeadlock) {
  on_ranks(2, [](Transport& transport) {
    Mailbox<Kilobyte> a(transport, narrow());
    Mailbox<Kilobyte> b(transport, narrow());
    a.on([](const Kilobyte&) {});
    b.on([](const Kilobyte&) {});
    for (int i = 0; i < 200; ++i) (transport.rank() == 0 ? a : b).send(next(transport), {});
    a.wait();
    b.wait();
    EXPECT_EQ(a.statistics().messages_handled + b.statistics().messages_handled, 200U);
  });
}

TEST(Flood, AHandlerNeverWaitsOnAnyMailboxForAReceiverThatIsNotReading) {
  const auto others_served = shared<std::atomic<bool>>();
  on_ranks(3, [&](Transport& transport) {
    Mailbox<int, Kilobyte> mail(transport, narrow());
    Mailbox<Kilobyte> other(transport, narrow());
    mail.on([](const Kilobyte&) {});
    other.on([](const Kilobyte&) {});
    mail.on([&](int count) {
      for (int i = 0; i < count; ++i) {
        mail.send(1, Kilobyte{});
        other.send(1, Kilobyte{});
      }
      if (count > 0) mail.send(2, 0);  // The pile for rank 1 must not delay this.
      if (count == 0) *others_served = true;
    });
    if (mail.rank() == 0) mail.send(0, 2000);
    if (mail.rank() == 1) await([&] { return others_served->load(); });
    mail.wait();
    other.wait();
    EXPECT_EQ(mail.statistics().messages_handled, mail.rank() == 1 ? 2000U : 1U);
    EXPECT_EQ(other.statistics().messages_handled, mail.rank() == 1 ? 2000U : 0U);
  });
}

TEST(Flood, HandlersThatMultiplyWithoutEndAreAnErrorOnEveryRank) {
  for (const Rank ranks : {1, 3}) {
    expect_failure_everywhere(ranks, "max_backlog_bytes", [](Transport& transport) {
      Mailbox<Kilobyte> mail(transport, narrow());
      mail.on([&](const Kilobyte& message) {
        for (int i = 0; i < 4; ++i) mail.send(next(transport), message);
      });
      mail.send(0, {});
      mail.wait();
    });
  }
}

TEST(Flood, AFloodOfARankThatHasLeftIsAnErrorNotAHang) {
  expect_failure_everywhere(2, "rank 1", [](Transport& transport) {
    Mailbox<Kilobyte> mail(transport, narrow());
    while (mail.rank() == 0) mail.send(1, {});
  });
}

TEST(Flood, AFloodOfAMailboxThatIsNeverReadIsAnErrorOnEveryRank) {
  expect_failure_everywhere(2, "a mailbox that it is not reading", [](Transport& transport) {
    Mailbox<Kilobyte> ignored(transport,
                              {.batch_bytes = 4000, .send_bound_bytes = bound, .max_backlog_bytes = bound});
    Mailbox<int> awaited(transport);
    while (transport.rank() == 0) ignored.send(1, {});
    awaited.wait();
  });
}

}  // namespace
}  // namespace tacet::test
