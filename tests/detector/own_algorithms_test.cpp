// A user's own lock and detector, chosen by name.

#include <gmock/gmock.h>

#include <mutex>

#include "detector/ranks.hpp"
#include "tacet/protocol/catalogue.hpp"
#include "tacet/protocol/exclusion/contract.hpp"
#include "tacet/protocol/termination/contract.hpp"
#include "tacet/runtime/mailbox.hpp"
#include "tacet/runtime/mutex.hpp"

namespace tacet::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// Node 0 hands out the lock, to itself too. A holder's release leaves only when timer 3 fires.
class CentralLock {
 public:
  struct Ask {
    static constexpr std::string_view kind = "ask";
  };
  struct Grant {
    static constexpr std::string_view kind = "grant";
  };
  struct Free {
    static constexpr std::string_view kind = "free";
  };
  using Message = std::variant<Ask, Grant, Free>;
  using Out = exclusion::Out<Message>;

  static std::span<const Algorithm<CentralLock>> variants() {
    static constexpr Algorithm<CentralLock> all[] = {
        {{"central", ""}, [](const Site&) { return CentralLock(); }}};
    return all;
  }

  static void acquire(const Site& /*site*/, Out& out) { out.send(0, Ask{}); }
  static void release(const Site& /*site*/, Out& out) { out.set_timer(20, 3); }
  static void on_timer(const Site& /*site*/, TimerId id, Out& out) {
    EXPECT_EQ(id, 3);
    out.send(0, Free{});
  }
  static void on(const Site& /*site*/, NodeId /*from*/, Grant /*grant*/, Out& out) { out.grant(); }
  void on(const Site& /*site*/, NodeId from, Ask /*ask*/, Out& out) {
    line_.push_back(from);
    if (line_.size() == 1) out.send(from, Grant{});
  }
  void on(const Site& /*site*/, NodeId /*from*/, Free /*free*/, Out& out) {
    line_.erase(line_.begin());
    if (!line_.empty()) out.send(line_.front(), Grant{});
  }

  std::vector<NodeId> line_;
  TACET_FIELDS(line_);
};

std::atomic<int> tours;

// Four counters on a ring. Timer 2 begins each tour, and timer 5 is set and never due.
template <class Field>
class RingCount {
 public:
  struct Token {
    static constexpr std::string_view kind = "token";
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
    TACET_FIELDS(sent, received);
  };
  using Message = std::variant<Token, termination::Done>;
  using Out = termination::Out<Message>;
  using Tag = Field;

  static std::span<const Algorithm<RingCount>> variants() {
    static constexpr auto make = [](const Site&) { return RingCount(); };
    static constexpr Algorithm<RingCount> plain[] = {{{"ring-count", ""}, make},
                                                     {{"ring-count-fifo", "", {.fifo = true}}, make}};
    static constexpr Algorithm<RingCount> tagged[] = {{{"ring-count-tagged", ""}, make}};
    if (std::is_empty_v<Tag>) return plain;
    return tagged;
  }

  static bool may_start(const Site& /*site*/) { return false; }
  static void start(const Site& /*site*/, Out& /*out*/) {}
  static void idle(const Site& /*site*/, Out& /*out*/) {}
  static void on_start(const Site& site, Out& out) {
    out.set_timer(1'000'000'000, 5);
    if (site.self == 0) out.set_timer(1, 2);
  }
  Tag sent(const Site& /*site*/, NodeId /*to*/, Out& /*out*/) {
    ++own_.sent;
    return {};
  }
  void received(const Site& /*site*/, NodeId /*from*/, Tag /*tag*/, Out& /*out*/) { ++own_.received; }

  void on_timer(const Site& site, TimerId id, Out& out) {
    EXPECT_EQ(id, 2);
    ++tours;
    out.send(1 % site.size, own_);
  }
  void on(const Site& site, NodeId /*from*/, Token token, Out& out) {
    if (site.self != 0) {
      out.send((site.self + 1) % site.size, Token{token.sent + own_.sent, token.received + own_.received});
    } else if (std::exchange(received_by_last_tour_, token.received) == token.sent) {
      out.send_to_others(site, termination::Done{});
      out.announce();
    } else {
      out.set_timer(1, 2);
    }
  }
  static void on(const Site& /*site*/, NodeId /*from*/, termination::Done /*done*/, Out& out) {
    out.announce();
  }

  Token own_;
  std::optional<std::uint64_t> received_by_last_tour_;
  TACET_FIELDS(own_, received_by_last_tour_);
};

class OwnAlgorithms : public ::testing::Test {
 protected:
  OwnAlgorithms() { register_algorithms<CentralLock, RingCount<termination::NoTag>, RingCount<Stamp>>(); }
};

TEST_F(OwnAlgorithms, ALockRunsUnderMutexWithTimeouts) {
  int visits = 0;
  std::atomic<int> inside = 0;
  run_threads(4, [&](Transport& transport) {
    Mutex mutex(transport, {.algorithm = "central"});
    for (int i = 0; i < 5; ++i) {
      if (mutex.try_lock_for(0s)) mutex.unlock();
      const std::scoped_lock lock(mutex);
      EXPECT_EQ(++inside, 1);
      nap();
      ++visits;
      --inside;
    }
    if (transport.rank() != 0) {
      EXPECT_GE(mutex.messages_sent(), 9U);
    }
  });
  EXPECT_EQ(visits, 20);
}

TEST_F(OwnAlgorithms, ADetectorRunsUnderDetector) {
  EXPECT_THAT(detector_names(), ::testing::Contains("ring-count"));
  for (const Rank ranks : {1, 4}) {
    tours = 0;
    run_threads(ranks, [&](Transport& transport) {
      Post post(transport);
      Detector detector(transport, {.algorithm = "ring-count"});
      EXPECT_EQ(detector.algorithm(), "ring-count");
      const Rank next = (transport.rank() + 1) % ranks;
      for (int phase = 0; phase < 3; ++phase) {
        post.send(detector, next, 9);
        detector.wait([&] {
          const auto hops = post.receive(detector);
          if (hops) detector.contribute(Reduce::sum, 1);
          if (hops > 0) post.send(detector, next, *hops - 1);
          return hops.has_value();
        });
        EXPECT_EQ(detector.result<int>(Reduce::sum), 10 * ranks);
      }
    });
    EXPECT_GE(tours, 2 * 3);
  }
}

TEST_F(OwnAlgorithms, ADetectorRunsUnderMailbox) {
  tours = 0;
  std::atomic<int> handled = 0;
  run_threads(3, [&](Transport& transport) {
    Mailbox<int> mailbox(transport, {.detector = "ring-count"});
    const Rank next = (transport.rank() + 1) % 3;
    mailbox.on([&](int hops) {
      ++handled;
      if (hops > 0) mailbox.send(next, hops - 1);
    });
    mailbox.send(next, 9);
    mailbox.wait();
    EXPECT_EQ(handled, 30);
  });
  EXPECT_GE(tours, 2);
}

TEST_F(OwnAlgorithms, ARefusalGivesItsCause) {
  run_threads(1, [](Transport& transport) {
    for (const auto& refusal : {std::pair{"ring-count-tagged", "it needs a tag"},
                                {"ring-count-fifo", "keep in order"},
                                {"central", "register_algorithms"}}) {
      EXPECT_THAT([&] { Detector(transport, {.algorithm = refusal.first}); },
                  ThrowsMessage<UsageError>(HasSubstr(refusal.second)));
    }
    EXPECT_THAT(
        [&] { Mutex(transport, {.algorithm = "ring-count"}); },
        ThrowsMessage<UsageError>(HasSubstr("central, or one of your own after tacet::register_algorithms")));
  });
}

}  // namespace
}  // namespace tacet::testing
