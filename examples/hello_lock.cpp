// Works under a lock that spans hosts, through this host's agent.

#include <atomic>
#include <cstdio>
#include <tacet/lock/client.hpp>

using namespace std::chrono_literals;

int main() try {
  tacet::LockClient client;
  std::atomic<bool> lost = false;
  std::optional<tacet::Hold> hold = client.try_acquire_for("migration", 30s);
  if (!hold) {
    std::puts("another host is migrating");
    return 1;
  }
  hold->on_loss([&] { lost = true; });
  for (int step = 1; step <= 3 && !lost; ++step) {
    std::printf("step %d with token %llu\n", step, static_cast<unsigned long long>(hold->token()));
  }
  return lost ? 75 : 0;
} catch (const tacet::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 75;
}
