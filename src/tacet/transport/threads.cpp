#include "tacet/transport/threads.hpp"

#include <algorithm>
#include <thread>
#include <utility>
#include <vector>

#include "tacet/transport/inbox.hpp"

namespace tacet {
namespace {

using transport::Inbox;
using Clock = std::chrono::steady_clock;

// Waking a thread takes tens of microseconds, so a rank with a core to itself watches for about that long
// first.
// It does not yield: on a busy machine that would cost it a whole time slice.
constexpr std::uint64_t watching_rounds = 2;
constexpr auto watching_time = std::chrono::microseconds(15);

class ThreadTransport final : public Transport {
 public:
  ThreadTransport(std::span<Inbox> inboxes, Rank rank)
      : Transport(rank, static_cast<Rank>(inboxes.size())), inboxes_(inboxes) {}

 private:
  Inbox& inbox(Rank rank) { return inboxes_[static_cast<std::size_t>(rank)]; }

  void transmit(Rank to, Buffer frame) override {
    inbox(to).push({.from = rank(), .data = std::move(frame)});
  }
  bool fetch(Packet& frame) override { return inbox(rank()).pop(frame); }
  void doze(Doze& state, std::chrono::nanoseconds limit) override {
    Inbox& own = inbox(rank());
    if (has_own_core_ && state.rounds < watching_rounds) {
      const auto end = Clock::now() + std::min<Clock::duration>(limit, watching_time);
      while (own.arrivals() == state.arrivals && Clock::now() < end) continue;
      state.arrivals = own.arrivals();
    } else {
      state.arrivals = own.wait(state.arrivals, limit);
    }
  }

  std::span<Inbox> inboxes_;
  bool has_own_core_ = inboxes_.size() <= std::thread::hardware_concurrency();
};

}  // namespace

void run_threads(Rank ranks, const Program& program) {
  transport::check_local_ranks(ranks, max_thread_ranks);
  std::vector<Inbox> inboxes(static_cast<std::size_t>(ranks));
  transport::run_on_threads(
      ranks,
      [&](Rank rank) {
        ThreadTransport transport(inboxes, rank);
        run_rank(transport, program);
      },
      [&] { ThreadTransport(inboxes, 0).fail("could not start a thread for every rank"); });
}

}  // namespace tacet
