// Four ranks take turns, so that their lines never mix.
#include <chrono>
#include <cstdio>
#include <mutex>

#include "tacet/runtime/mutex.hpp"
#include "tacet/transport/threads.hpp"

int main() {
  tacet::run_threads(4, [](tacet::Transport& ranks) {  // Or run_mpi, or run_tcp.
    tacet::Mutex mutex(ranks, {.algorithm = "maekawa"});
    {
      const std::scoped_lock lock(mutex);
      std::printf("rank %d has the lock,", ranks.rank());
      std::printf(" and nobody interrupts\n");
    }
    if (const std::unique_lock lock(mutex, std::chrono::seconds(10)); !lock) {
      std::printf("rank %d gave up\n", ranks.rank());
    }
  });
}
