#pragma once

// The work that every detector watches, on real ranks of one host or, with TACET_SMPI, on simulated ones.

#include <mpi.h>

#include <array>
#include <cstdint>
#include <ctime>
#include <string_view>
#include <vector>

#include "tacet/base/detail/random.hpp"

namespace bench {

#ifdef TACET_SMPI
inline double now() { return MPI_Wtime(); }
inline void compute(double seconds) { smpi_execute_flops(seconds * 1e9); }  // The hosts run at 1 Gflop/s.
#else
inline double now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}
inline void compute(double seconds) {
  for (const double end = now() + seconds; now() < end;) {
  }
}
#endif

// A task, or a peer's control message. The peers receive both with one request, which is the fastest way.
struct Message {
  int run = 0;
  int hops = 0;  // Zero in a control message.
  int wave = 0;
  int stride = 0;
  std::array<std::uint64_t, 2> values{};
};

// One receive, always posted.
class Inbox {
 public:
  Inbox() {
    MPI_Comm_dup(MPI_COMM_WORLD, &comm_);
    post();
  }
  Inbox(const Inbox&) = delete;
  Inbox& operator=(const Inbox&) = delete;
  ~Inbox() {
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }

  // Small enough to be sent eagerly.
  void send(int to, const Message& message) const {
    MPI_Send(&message, sizeof message, MPI_BYTE, to, 0, comm_);
  }

  bool arrived() {
    int flag = 0;
    MPI_Test(&request, &flag, &status);
    return flag != 0;
  }

  Message take() {
    const Message taken = message_;
    post();
    return taken;
  }

  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status status{};

 private:
  void post() { MPI_Irecv(&message_, sizeof message_, MPI_BYTE, MPI_ANY_SOURCE, 0, comm_, &request); }

  MPI_Comm comm_ = MPI_COMM_NULL;
  Message message_;
};

// One rank's part in one run. `count(to)` is called before each send.
//   late:  no messages, and one rank is late
//   burst: four tokens for each rank, of three hops each
//   chain: one token, of 20 to 59 hops
struct Work {
  Inbox& inbox;
  int self;
  int size;
  const std::vector<int>& neighbours;  // If empty, every other rank.
  double latency;
  std::string_view workload;
  int run;
  std::uint64_t seed;

  std::uint64_t sent = 0;
  std::uint64_t handled = 0;
  double idle_at = 0;

  void begin(const auto& count) {
    const bool chosen = self == static_cast<int>(seed % size);
    if (workload == "late" && chosen) compute(100 * latency);
    if (workload == "chain" && chosen) emit(20 + static_cast<int>(mix(seed) % 40), mix(seed + 1), count);
    for (int token = 0; workload == "burst" && token < 4; ++token)
      emit(3, mix(seed + self * 4 + token), count);
    idle_at = now();
  }

  void handle(const Message& task, const auto& count) {
    ++handled;
    compute(latency * static_cast<double>(mix(task.values[0] + 1) % 1000) / 500);
    if (task.hops > 1) emit(task.hops - 1, mix(task.values[0]), count);
    idle_at = now();
  }

  void emit(int hops, std::uint64_t token, const auto& count) {
    const int to = neighbours.empty() ? static_cast<int>((self + 1 + token % (size - 1)) % size)
                                      : neighbours[token % neighbours.size()];
    ++sent;
    count(to);
    inbox.send(to, {.run = run, .hops = hops, .values = {token}});
  }

  static std::uint64_t mix(std::uint64_t number) { return tacet::Random(number).next(); }
};

// Each runs the work until it detects the end, and returns how many control messages this rank sent.
std::uint64_t four_counter_on_iallreduce(Work& work);
std::uint64_t four_counter_on_butterfly(Work& work, int radix);

}  // namespace bench
