// usage: sweep_locks CALL agent|embedded COUNT
// Times one call of the lock across hosts, and prints the seconds as CSV. `agent` uses agent1.socket and the
// two like it; `embedded` starts three members of its own, with the file `key`.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <deque>
#include <functional>
#include <map>
#include <thread>

#include "tacet/base/error.hpp"
#include "tacet/lock.h"
#include "tacet/lock/member.hpp"

namespace tacet::bench {
namespace {

constexpr int members = 3;
using Clients = std::vector<LockClient>;

void cycle(Clients& clients, int count) {
  for (int i = 0; i < count; ++i) clients[i % members].acquire("cycle").release();
}

void cycle_in_c(Clients& /*clients*/, int count) {
  tacet_lock_client* client = nullptr;
  ensure(tacet_lock_connect("agent1.socket", &client) == TACET_LOCK_OK, "the agent is there");
  for (int i = 0; i < count; ++i) {
    tacet_lock* lock = nullptr;
    ensure(tacet_lock_acquire(client, "cycle", nullptr, &lock) == TACET_LOCK_OK, "the lock is granted");
    tacet_lock_release(lock);
  }
  tacet_lock_client_free(client);
}

void refusals(Clients& clients, int count) {
  const Hold hold = clients[0].acquire("taken");
  for (int i = 0; i < count; ++i) ensure(!clients[1].try_acquire("taken"), "a held lock is refused");
}

void looks(Clients& clients, int count) {
  const Hold hold = clients[0].acquire("looked at");
  for (int i = 0; i < count; ++i) ensure(hold.held() && hold.time_left().count() > 0, "the lock is kept");
}

void hold_at_once(Clients& clients, int count, bool shared) {
  std::vector<Hold> holds;
  holds.reserve(count);
  for (int i = 0; i < count; ++i) {
    holds.push_back(clients[0].acquire(shared ? "shared" : std::to_string(i), {.shared = shared}));
  }
  ensure(std::ranges::all_of(holds, &Hold::held), "no lock is lost");
  holds.clear();
  for (LockClient& client : clients) client.acquire("last").release();  // This waits behind the releases.
}

void waiters(Clients& clients, int count) {
  constexpr int entries = 5;
  Hold gate = clients[0].acquire("queue");
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) {
    threads.emplace_back([&client = clients[i % members]] {
      for (int entry = 0; entry < entries; ++entry) client.acquire("queue").release();
    });
  }
  gate.release();
}

const std::map<std::string, void (*)(Clients&, int)> calls = {
    {"lock-cycle", cycle},
    {"lock-cycle-in-c", cycle_in_c},
    {"lock-refusals", refusals},
    {"lock-looks", looks},
    {"lock-names", [](Clients& clients, int count) { hold_at_once(clients, count, false); }},
    {"lock-sharers", [](Clients& clients, int count) { hold_at_once(clients, count, true); }},
    {"lock-waiters", waiters},
};

AgentConfig embedded_member(int member) {
  AgentConfig config{.peers = {"127.0.0.1:23311", "127.0.0.1:23312", "127.0.0.1:23313"},
                     .state_dir = "embedded" + std::to_string(member + 1),
                     .key_file = "key"};
  config.listen = config.peers.at(member);
  return config;
}

double measure(const std::string& call, bool embedded, int count) {
  std::deque<LockMember> running;
  Clients clients;
  for (int member = 0; member < members; ++member) {
    clients.push_back(embedded ? running.emplace_back(embedded_member(member)).client()
                               : LockClient("agent" + std::to_string(member + 1) + ".socket"));
  }
  for (LockClient& client : clients) client.acquire("ready").release();
  const auto start = std::chrono::steady_clock::now();
  calls.at(call)(clients, count);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace
}  // namespace tacet::bench

int main(int argc, char** argv) try {
  if (argc != 4) throw tacet::UsageError("usage: sweep_locks CALL agent|embedded COUNT");
  const bool embedded = std::string_view(argv[2]) == "embedded";
  std::printf("timed\n%.9f\n", tacet::bench::measure(argv[1], embedded, std::stoi(argv[3])));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
