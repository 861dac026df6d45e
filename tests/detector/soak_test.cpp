// Consecutive phases of random work, with random delays. TACET_PHASES sets how many.

#include <gtest/gtest.h>

#include <cstdlib>
#include <deque>

#include "detector/ranks.hpp"
#include "tacet/base/detail/random.hpp"

namespace tacet::testing {
namespace {

std::uint64_t phases_or(std::uint64_t usual) {
  const char* given = std::getenv("TACET_PHASES");
  return given != nullptr ? std::stoull(given) : usual;
}

// Tasks that exist anywhere, for each of the last few phases.
struct Truth {
  std::array<std::atomic<std::int64_t>, 4> open{};
  std::array<std::atomic<std::int64_t>, 4> begun{};
  std::array<std::atomic<std::uint64_t>, 4> done{};
};

// One worker. Its messages wait a while before they leave, and some of its tasks wait under a hold.
class Labourer {
 public:
  Labourer(Detector& detector, Post& post, Truth& truth, std::vector<Rank> peers, std::uint64_t seed)
      : detector_(detector), post_(post), truth_(truth), peers_(std::move(peers)), random_(seed) {}

  void run(std::uint64_t phases, std::int64_t labourers) {
    for (phase_ = 0; phase_ < phases; ++phase_) {
      ++truth_.open[slot()];
      ++truth_.begun[slot()];
      work(random_.below(3));
      detector_.wait([&] { return serve(); });
      ASSERT_EQ(truth_.open[slot()], 0) << "phase " << phase_;
      ASSERT_EQ(truth_.begun[slot()], labourers * static_cast<std::int64_t>(phase_ / 4 + 1));
      const std::uint64_t done = truth_.done[slot()];
      ASSERT_EQ(detector_.result<std::uint64_t>(Reduce::sum),
                done - std::exchange(done_before_[slot()], done));
      ASSERT_EQ(detector_.phase(), phase_ + 1);
    }
  }

 private:
  std::size_t slot() const { return phase_ % 4; }

  void work(std::uint64_t depth) {
    if (random_.chance(0.02)) std::this_thread::yield();
    for (std::uint64_t left = depth > 0 ? random_.below(3) : 0; left > 0; --left) {
      ++truth_.open[slot()];
      if (random_.chance(0.2)) {
        held_.emplace_back(detector_.hold(), depth - 1);
      } else {
        enqueue(depth - 1);
      }
    }
    detector_.contribute(Reduce::sum, 1);
    ++truth_.done[slot()];
    --truth_.open[slot()];
  }

  void enqueue(std::uint64_t depth) {
    const Rank to = peers_[random_.below(peers_.size())];
    detector_.sent(to);
    outbox_.emplace_back(to, phase_ * 4 + depth);
  }

  bool serve() {
    if (!held_.empty() && random_.chance(0.3)) {
      enqueue(held_.front().second);
      held_.pop_front();
    }
    if (!outbox_.empty() && random_.chance(0.5)) {
      random_.shuffle(outbox_);
      post_.send_uncounted(detector_, outbox_.back().first, outbox_.back().second);
      outbox_.pop_back();
    }
    if (const auto task = post_.receive(detector_)) {
      EXPECT_EQ(*task / 4, phase_);
      work(*task % 4);
      return true;
    }
    if (held_.empty() && outbox_.empty()) return false;
    EXPECT_FALSE(detector_.idle());
    return true;
  }

  Detector& detector_;
  Post& post_;
  Truth& truth_;
  std::vector<Rank> peers_;
  Random random_;
  std::uint64_t phase_ = 0;
  std::array<std::uint64_t, 4> done_before_{};
  std::vector<std::pair<Rank, std::uint64_t>> outbox_;
  std::deque<std::pair<Detector::Hold, std::uint64_t>> held_;
};

struct Soak {
  std::string algorithm = "auto";
  Rank ranks = 1;
  std::uint64_t phases = 1;
  bool ring = false;
  int workers = 1;
};

void run(const Soak& soak) {
  Truth truth;
  run_threads(soak.ranks, [&](Transport& transport) {
    const Rank self = transport.rank();
    std::vector<Rank> peers;
    for (Rank step = soak.ring ? -1 : 0; step < (soak.ring ? 2 : soak.ranks); ++step) {
      peers.push_back((self + step + soak.ranks) % soak.ranks);
    }
    Post post(transport);
    Detector detector(transport, {.algorithm = soak.algorithm, .neighbours = peers});
    const auto labour = [&](Detector& own, int worker) {
      Labourer(own, post, truth, peers, self * 16 + worker).run(soak.phases, soak.ranks * soak.workers);
    };
    std::vector<std::jthread> threads;
    for (int worker = 1; worker < soak.workers; ++worker) {
      threads.emplace_back([&, worker, own = detector.worker()]() mutable { labour(own, worker); });
    }
    labour(detector, 0);
  });
}

TEST(Soak, TheDefaultNeverEndsAPhaseEarly) { run({.ranks = 3, .phases = phases_or(2000)}); }

TEST(Soak, TheDefaultOnAStarAndOnAForest) {
  run({.ranks = 7, .phases = phases_or(200)});
  run({.ranks = 40, .phases = phases_or(2000) / 100});
}

TEST(Soak, EveryAlgorithmByName) {
  for (const std::string& algorithm : detector_names()) {
    SCOPED_TRACE(algorithm);
    run({.algorithm = algorithm, .ranks = 1, .phases = 20});
    run({.algorithm = algorithm, .ranks = 3, .phases = phases_or(2000) / 100});
    run({.algorithm = algorithm, .ranks = 6, .phases = phases_or(500) / 100, .ring = true});
  }
}

// ICLDisco/parsec 634: completion raced with reuse. Every worker must get every verdict exactly once.
TEST(Soak, WorkerThreadsShareOneDetector) {
  for (const char* algorithm : {"auto", "echo-time", "dijkstra-scholten", "credit"}) {
    SCOPED_TRACE(algorithm);
    run({.algorithm = algorithm, .ranks = 2, .phases = phases_or(1000) / 10, .workers = 3});
  }
}

}  // namespace
}  // namespace tacet::testing
