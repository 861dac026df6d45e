// A machine of your own inside a program: the ranks agree on the highest bid.

#include <cstdio>
#include <tacet/runtime/runner.hpp>
#include <tacet/transport/threads.hpp>

struct Auction {
  struct Bid {
    static constexpr std::string_view kind = "bid";
    int amount = 0;
    TACET_FIELDS(amount);
  };
  using Message = std::variant<Bid>;
  using Input = std::variant<Bid>;
  using Out = tacet::Out<Message>;

  static std::span<const tacet::Algorithm<Auction>> variants() {
    static constexpr tacet::Algorithm<Auction> all[] = {
        {{"auction", "each bid goes to all"}, [](const tacet::Site&) { return Auction(); }}};
    return all;
  }

  void on(const tacet::Site& site, Bid bid, Out& out) {
    for (tacet::NodeId node = 0; node < site.size; ++node) out.send(node, bid);
  }
  void on(const tacet::Site& /*site*/, tacet::NodeId /*from*/, Bid bid, Out& /*out*/) {
    if (bid.amount > highest) highest = bid.amount;
  }

  int highest = 0;
  TACET_FIELDS(highest);
};

int main() {
  tacet::run_threads(4, [](tacet::Transport& transport) {
    tacet::Runner<Auction> runner(transport);
    runner.give(Auction::Bid{10 * transport.rank()});
    runner.wait();
    if (transport.rank() == 0) std::printf("highest bid: %d\n", runner.machine().highest);
  });
}
