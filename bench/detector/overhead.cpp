// What the detector costs a rank: nanoseconds for a message sent and received, for a poll that finds nothing,
// and for a whole phase in which nothing happens.

#include <algorithm>
#include <cstdio>

#include "tacet/mpi.h"
#include "tacet/runtime/mpi/detector.hpp"
#include "workload.hpp"

namespace {

void report(int self, const char* what, int repeats, const auto& action) {
  std::array<double, 7> times{};
  for (double& time : times) {
    const double start = bench::now();
    for (int i = 0; i < repeats; ++i) {
      action();
      asm volatile("" ::: "memory");
    }
    time = (bench::now() - start) / repeats;
  }
  std::sort(times.begin(), times.end());
  if (self == 0) std::printf("%-40s %8.1f ns\n", what, times[times.size() / 2] * 1e9);
}

void measure() {
  tacet::MpiTransport transport;
  tacet::Detector detector(transport);
  tacet_detector* handle = nullptr;
  tacet_detector_create(MPI_COMM_WORLD, nullptr, &handle);
  const int self = transport.rank();
  const int peer = 1 - self;
  report(self, "sent + received, C++", 5'000'000, [&] {
    detector.sent(peer);
    detector.received(peer);
  });
  report(self, "sent + received, C", 5'000'000, [&] {
    tacet_sent(handle, peer);
    tacet_received(handle, peer);
  });
  report(self, "an empty phase", 20'000, [&] {
    while (!detector.idle()) {
    }
  });
  report(self, "MPI_Barrier", 20'000, [] { MPI_Barrier(MPI_COMM_WORLD); });
  detector.sent(peer);  // Never received, so that the phase cannot end.
  report(self, "idle() that finds nothing", 200'000, [&] { std::ignore = detector.idle(); });
  MPI_Barrier(MPI_COMM_WORLD);
  tacet_detector_free(handle);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  measure();
  MPI_Finalize();
}
