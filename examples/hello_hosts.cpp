// One program on several hosts, with no MPI. usage: hello_hosts HOST:PORT,HOST:PORT,... RANK KEY_FILE
#include <cstdio>
#include <stdexcept>
#include <string>

#include "tacet/runtime/mailbox.hpp"
#include "tacet/transport/tcp.hpp"

void greet(tacet::Transport& ranks) {
  tacet::Mailbox<std::string> mail(ranks);
  mail.on([](const std::string& text, tacet::Rank from) {
    std::printf("%s from rank %d\n", text.c_str(), from);
  });
  mail.broadcast("hello");
  mail.wait();
}

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("usage: hello_hosts HOST:PORT,HOST:PORT,... RANK KEY_FILE");
  tacet::run_tcp({.peers = argv[1], .rank = std::stoi(argv[2]), .key_file = argv[3]}, greet);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
