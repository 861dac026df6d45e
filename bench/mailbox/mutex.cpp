// Mutex timings between two ranks, with an empty critical section. usage: mpirun -n 2 bench_mutex [SCALE]

#include <cstdio>
#include <mutex>

#include "harness.hpp"
#include "tacet/runtime/mutex.hpp"

namespace tacet::bench {
namespace {

// Seconds for each entry, when the first `rivals` ranks each call `enter` so many times.
double per_entry(Transport& ranks, Rank rivals, int entries, const std::function<void()>& enter) {
  const double seconds = timed(ranks, [&] {
    for (int i = 0; i < entries && ranks.rank() < rivals; ++i) enter();
  });
  return seconds / (entries * rivals);
}

// MPI's own lock. It may be taken lazily, so it is known to be held only once an access has completed. On one
// host it is an atomic in shared memory and sends no message.
double by_window(Rank rivals, int entries) {
  int* cell = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&cell),
                   &window);
  const double seconds = on_two_ranks("mpi", [&](Transport& ranks) {
    return per_entry(ranks, rivals, entries, [&] {
      int value = 0;
      MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
      MPI_Get(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
      MPI_Win_flush(1, window);
      MPI_Win_unlock(1, window);
    });
  });
  MPI_Win_free(&window);
  return seconds;
}

double by_mutex(const std::string& transport, const std::string& algorithm, Rank rivals, int entries) {
  return on_two_ranks(transport, [&](Transport& ranks) {
    Mutex mutex(ranks, {.algorithm = algorithm});
    return per_entry(ranks, rivals, entries, [&] { const std::scoped_lock lock(mutex); });
  });
}

void compare(int entries) {
  std::vector<Contender> contenders;
  for (const Rank rivals : {1, 2})
    contenders.push_back({"MPI_Win_lock", [=] { return by_window(rivals, entries); }});
  for (const std::string transport : {"mpi", "threads", "tcp"}) {
    for (const std::string algorithm :
         {"ricart-agrawala", "maekawa", "lamport", "roucairol-carvalho", "suzuki-kasami"}) {
      for (const Rank rivals : {1, 2}) {
        contenders.push_back({std::string(algorithm).append(" on ").append(transport),
                              [=] { return by_mutex(transport, algorithm, rivals, entries); }});
      }
    }
  }
  race(contenders);
  if (world_rank() != 0) return;
  std::printf("\n%-30s %10s %10s %10s %10s\n", "lock + unlock, microseconds", "one asks", "x MPI's",
              "both ask", "x MPI's");
  for (std::size_t i = 0; i < contenders.size(); i += 2) {
    const double alone = contenders[i].median;
    const double contended = contenders[i + 1].median;
    std::printf("%-30s %10.2f %10.1f %10.2f %10.1f\n", contenders[i].name.c_str(), alone * 1e6,
                alone / contenders[0].median, contended * 1e6, contended / contenders[1].median);
  }
}

}  // namespace
}  // namespace tacet::bench

int main(int argc, char** argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  tacet::bench::compare(static_cast<int>(1000 * (argc > 1 ? std::stod(argv[1]) : 1)));
  MPI_Finalize();
}
