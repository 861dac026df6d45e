#include "tacet/transport/threads.hpp"

#include <utility>
#include <vector>

#include "tacet/base/cores.hpp"
#include "tacet/transport/adaptive_spin.hpp"
#include "tacet/transport/inbox.hpp"

namespace tacet {
namespace {

using transport::Inbox;
using Clock = std::chrono::steady_clock;

constexpr auto spin_time = std::chrono::microseconds(50);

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
    const auto spin = [&](Clock::time_point end) {
      while (own.arrivals() == state.arrivals && Clock::now() < end) continue;
      return own.arrivals() != state.arrivals;
    };
    if (own.arrivals() == state.arrivals && (state.background || crowded_ || !spin_.try_spin(limit, spin))) {
      own.wait(state.arrivals, limit);
    }
    state.arrivals = own.arrivals();
  }

  std::span<Inbox> inboxes_;
  bool crowded_ = inboxes_.size() > usable_cores();
  transport::AdaptiveSpin spin_{spin_time};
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
