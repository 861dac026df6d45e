// One rank of the tests across hosts. usage: tcp_rank PEERS RANK KEY_FILE STOP_FILE [START_TIMEOUT_MS]
// Tokens circle until STOP_FILE exists. It prints "running", and later a verdict or an error. Before
// that, rank 1 keeps out of the library while the file `busy` exists.

#include <unistd.h>

#include <cstdio>
#include <mutex>
#include <string>
#include <vector>

#include "tacet/base/error.hpp"
#include "tacet/runtime/mailbox.hpp"
#include "tacet/runtime/mutex.hpp"
#include "tacet/transport/tcp.hpp"

namespace {

void circulate(tacet::Transport& ranks, const std::string& stop_file) {
  tacet::Mailbox<std::string> mail(ranks);
  mail.wait();
  if (mail.rank() == 1) std::puts("computing");
  std::fflush(stdout);
  while (mail.rank() == 1 && access("busy", F_OK) == 0) usleep(10'000);

  tacet::Mutex mutex(ranks);
  const auto pass_on = [&](const std::string& token) {
    const std::scoped_lock lock(mutex);
    mail.contribute(tacet::Reduce::sum, std::int64_t{1});
    mail.send((mail.rank() + 1) % mail.size(), token);
  };
  mail.on([&](const std::string& token) {
    mail.contribute(tacet::Reduce::sum, std::int64_t{-1});
    usleep(2000);
    if (access(stop_file.c_str(), F_OK) != 0) pass_on(token);
  });
  pass_on(std::string(1000, 't'));
  std::puts("running");
  std::fflush(stdout);
  mail.wait();
  std::printf("verdict, %ld lost\n", mail.result<std::int64_t>(tacet::Reduce::sum));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> args(argv, argv + argc);
  tacet::TcpOptions options{.peers = args.at(1), .rank = std::stoi(args.at(2)), .key_file = args.at(3)};
  if (args.size() > 5) options.start_timeout = std::chrono::milliseconds(std::stoi(args[5]));
  tacet::run_tcp(options, [&](tacet::Transport& ranks) { circulate(ranks, args.at(4)); });
} catch (const tacet::Error& error) {
  std::printf("error: %s\n", error.what());
  return 3;
}
