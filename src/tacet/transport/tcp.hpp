#pragma once

#include <chrono>
#include <string>

#include "tacet/transport/program.hpp"

namespace tacet {

// One rank's place in a program that runs on several hosts.
struct TcpOptions {
  // Where each rank listens, in rank order: "HOST:PORT,HOST:PORT,...". The same text on every host.
  std::string peers;
  Rank rank = 0;
  // Made by `tacet keygen`, and the same on every host. It turns on TLS 1.3, and only ranks that are all on
  // loopback may go without.
  std::string key_file{};
  // How long to wait for the other ranks to start, which they may do in any order.
  std::chrono::milliseconds start_timeout = std::chrono::seconds(60);
  // A peer that is silent for this long is dead. A background thread speaks for a rank that is computing.
  std::chrono::milliseconds silence = std::chrono::seconds(5);
};

// Joins the other ranks, runs `program` as `options.rank`, and returns when all have finished. A failure on
// any rank, a dead peer or a broken link throws on every rank.
void run_tcp(const TcpOptions& options, const Program& program);

constexpr Rank max_local_tcp_ranks = 64;

// Runs `program` as `ranks` threads of this process that talk over loopback, on free ports and under a fresh
// key.
void run_tcp(Rank ranks, const Program& program);

}  // namespace tacet
