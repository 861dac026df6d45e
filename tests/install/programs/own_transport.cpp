// A transport that is added as docs/transports.md says.

#include <array>
#include <cstdio>
#include <tacet/runtime/mailbox.hpp>
#include <tacet/transport/inbox.hpp>
#include <tacet/transport/program.hpp>
#include <thread>

namespace {

using Inboxes = std::array<tacet::transport::Inbox, 2>;

class Pair final : public tacet::Transport {
 public:
  Pair(Inboxes& inboxes, tacet::Rank rank) : Transport(rank, 2), inboxes_(inboxes) {}

 private:
  void transmit(tacet::Rank to, tacet::Buffer frame) override {
    inboxes_[to].push({.from = rank(), .data = std::move(frame)});
  }
  bool fetch(tacet::Packet& frame) override { return inboxes_[rank()].pop(frame); }
  void doze(Doze& state, std::chrono::nanoseconds limit) override {
    inboxes_[rank()].wait(state.arrivals, limit);
    state.arrivals = inboxes_[rank()].arrivals();
  }

  Inboxes& inboxes_;
};

void count_down(tacet::Transport& ranks) {
  tacet::Mailbox<long> mail(ranks);
  mail.on([&](long left) {
    mail.contribute(tacet::Reduce::sum, left);
    if (left > 0) mail.send(1 - mail.rank(), left - 1);
  });
  if (mail.rank() == 0) mail.send(1, 100);
  mail.wait();
  if (mail.rank() == 0) std::printf("sum: %ld\n", mail.result<long>(tacet::Reduce::sum));
}

}  // namespace

int main() {
  Inboxes inboxes;
  const auto run = [&](tacet::Rank rank) {
    Pair transport(inboxes, rank);
    tacet::run_rank(transport, count_down);
  };
  const std::jthread other(run, 1);
  run(0);
}
