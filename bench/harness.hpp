#pragma once

// What the benchmarks share. They run under `mpirun -n 2`, so that every contender, on any transport, is
// timed in one process pair and in turn.

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "tacet/transport/mpi.hpp"
#include "tacet/transport/tcp.hpp"
#include "tacet/transport/threads.hpp"

namespace tacet::bench {

constexpr int repetitions = 7;

inline int world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

// A barrier that leaves the cores to the other process.
inline void meet_asleep() {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int met = 0; MPI_Test(&request, &met, MPI_STATUS_IGNORE), met == 0;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

// Keeps this thread on the rank's own core while it lives, as mpirun does by default.
class Pinned {
 public:
  explicit Pinned(int rank) {
    sched_getaffinity(0, sizeof allowed_, &allowed_);
    cpu_set_t one;
    CPU_ZERO(&one);
    for (int cpu = 0, left = rank % CPU_COUNT(&allowed_); left >= 0; ++cpu) {
      if (CPU_ISSET(cpu, &allowed_) && left-- == 0) CPU_SET(cpu, &one);
    }
    sched_setaffinity(0, sizeof one, &one);
  }
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  ~Pinned() { sched_setaffinity(0, sizeof allowed_, &allowed_); }

 private:
  cpu_set_t allowed_{};
};

// Seconds on rank 0, from when both ranks start `work` until both have finished it.
inline double timed(Transport& transport, const std::function<void()>& work) {
  Channel meeting(transport);
  barrier(meeting);
  const double start = transport.now();
  work();
  barrier(meeting);
  return transport.now() - start;
}

// Runs `measure` on two ranks of the named transport. On threads and TCP both are in the first process, and
// the second sleeps.
inline double on_two_ranks(const std::string& transport, const std::function<double(Transport&)>& measure) {
  double result = 0;
  const Program program = [&](Transport& ranks) {
    const Pinned pinned(ranks.rank());
    const double measured = measure(ranks);
    if (ranks.rank() == 0) result = measured;
  };
  if (transport == "mpi") {
    run_mpi(program);
  } else if (world_rank() == 0) {
    transport == "tcp" ? run_tcp(2, program) : run_threads(2, program);
  }
  meet_asleep();
  return result;
}

struct Contender {
  std::string name;
  std::function<double()> run;
  double median = 0;
};

inline void race(std::vector<Contender>& contenders) {
  std::vector<std::vector<double>> samples(contenders.size());
  for (int repetition = 0; repetition < repetitions; ++repetition) {
    for (std::size_t i = 0; i < contenders.size(); ++i) samples[i].push_back(contenders[i].run());
  }
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    std::sort(samples[i].begin(), samples[i].end());
    contenders[i].median = samples[i][repetitions / 2];
  }
}

}  // namespace tacet::bench
