// Follows the Collatz sequence from every start below 1000. Each step is a message to some rank.
#include <cstdio>

#include "tacet/runtime/mailbox.hpp"
#include "tacet/transport/threads.hpp"

int main() {
  tacet::run_threads(4, [](tacet::Transport& ranks) {  // Or run_mpi, or run_tcp.
    tacet::Mailbox<long> mail(ranks);
    const auto visit = [&](long n) { mail.send(n % mail.size(), n); };

    mail.on([&](long n) {
      mail.contribute(tacet::Reduce::max, n);
      if (n > 1) visit(n % 2 == 0 ? n / 2 : 3 * n + 1);  // Handlers may send.
    });
    for (long n = 1 + mail.rank(); n < 1000; n += mail.size()) visit(n);

    mail.wait();  // Returns when no rank has work and no message is on its way.
    if (mail.rank() == 0) std::printf("highest: %ld\n", mail.result<long>(tacet::Reduce::max));
  });
}
