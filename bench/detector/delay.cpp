// Detection delay: the time from the last rank going idle, with nothing in flight, until the last rank knows.
//
// usage: delay RUNS WORKLOAD[,...] SCHEME[,...] [torus]
//   schemes: iallreduce, doubling, radix-4 (the peers); c, c++ (polling tacet's two interfaces);
//            c-wait (tacet_wait); any other is an algorithm's name, for wait_or_receive
//   torus:   messages keep to a square torus, which the detectors are told
// The ratio is the first scheme's delay over this one's.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>
#include <memory>
#include <string>

#include "tacet/mpi.h"
#include "tacet/runtime/mpi/detector.hpp"
#include "workload.hpp"

namespace bench {
namespace {

// Returns how many control messages this rank sent, or 0 if the interface does not tell.
using Scheme = std::function<std::uint64_t(Work&)>;

Scheme through_c(bool blocking) {
  tacet_detector* made = nullptr;
  tacet_detector_create(MPI_COMM_WORLD, nullptr, &made);
  return [blocking, owner = std::shared_ptr<tacet_detector>(made, tacet_detector_free)](Work& work) {
    tacet_detector* detector = owner.get();
    Inbox& inbox = work.inbox;
    const auto count = [&](int to) { tacet_sent(detector, to); };
    work.begin(count);
    for (;;) {
      if (blocking ? tacet_wait(detector, &inbox.request, &inbox.status) == 0 : inbox.arrived()) {
        tacet_received(detector, inbox.status.MPI_SOURCE);
        work.handle(inbox.take(), count);
      } else if (blocking || tacet_idle(detector) != 0) {
        return 0;
      }
    }
  };
}

Scheme through_cpp(const tacet::DetectorOptions& options, bool blocking) {
  struct Own {
    explicit Own(const tacet::DetectorOptions& options) : detector(transport, options) {}
    tacet::MpiTransport transport;
    tacet::Detector detector;
  };
  return [blocking, own = std::make_shared<Own>(options), before = std::uint64_t{0}](Work& work) mutable {
    tacet::Detector& detector = own->detector;
    Inbox& inbox = work.inbox;
    const auto count = [&](int to) { detector.sent(to); };
    work.begin(count);
    for (;;) {
      if (blocking ? !tacet::wait_or_receive(detector, inbox.request, &inbox.status) : inbox.arrived()) {
        detector.received(inbox.status.MPI_SOURCE);
        work.handle(inbox.take(), count);
      } else if (blocking || detector.idle()) {
        const std::uint64_t total = detector.statistics().control_messages;
        return total - std::exchange(before, total);
      }
    }
  };
}

Scheme make_scheme(const std::string& name, const std::vector<int>& neighbours) {
  if (name == "iallreduce") return four_counter_on_iallreduce;
  if (name == "doubling") return [](Work& work) { return four_counter_on_butterfly(work, 2); };
  if (name == "radix-4") return [](Work& work) { return four_counter_on_butterfly(work, 4); };
  if (name == "c" || name == "c-wait") return through_c(name == "c-wait");
  if (name == "c++") return through_cpp({}, false);
  return through_cpp(
      {.algorithm = name, .neighbours = neighbours.empty() ? std::nullopt : std::optional(neighbours)}, true);
}

std::vector<std::string> split(std::string_view text) {
  std::vector<std::string> items(1);
  for (const char letter : text) {
    if (letter == ',') {
      items.emplace_back();
    } else {
      items.back() += letter;
    }
  }
  return items;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

std::vector<int> torus_neighbours(int self, int size) {
  const auto side = static_cast<int>(std::lround(std::sqrt(size)));
  const int row = self / side * side;
  return {row + (self + 1) % side, row + (self + side - 1) % side, (self + side) % size,
          (self + size - side) % size};
}

// Half the median round trip between ranks 0 and 1.
double one_way_latency(int self, int trips) {
  std::vector<double> times;
  for (int trip = 0; trip < trips && self < 2; ++trip) {
    Message message;
    const double start = now();
    if (self == 0) MPI_Send(&message, sizeof message, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(&message, sizeof message, MPI_BYTE, 1 - self, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (self == 1) MPI_Send(&message, sizeof message, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    times.push_back((now() - start) / 2);
  }
  double latency = self == 0 ? median(times) : 0;
  MPI_Bcast(&latency, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  return latency;
}

struct Samples {
  std::vector<double> delays;
  std::vector<double> spans;
  std::vector<double> control;
};

void measure(const Scheme& scheme, Work work, Samples& samples) {
  double start = now() + 40 * work.latency;  // All ranks start at one instant.
  MPI_Allreduce(MPI_IN_PLACE, &start, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  if (const double ahead = start - now(); ahead > 0) compute(ahead);
  const std::uint64_t control = scheme(work);
  const double end = now();
#ifdef TACET_SMPI
  compute(200 * work.latency);  // Keeps the bookkeeping's traffic away from slower ranks.
#endif
  std::array latest{end, work.idle_at, -end};
  std::array counts{work.sent, work.handled, control};
  MPI_Allreduce(MPI_IN_PLACE, latest.data(), 3, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, counts.data(), 3, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  if (counts[0] != counts[1] || -latest[2] < latest[1]) {
    std::fputs("a verdict came early\n", stderr);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  samples.delays.push_back(latest[0] - latest[1]);
  samples.spans.push_back(latest[0] - start);
  samples.control.push_back(static_cast<double>(counts[2]));
}

void print(const std::string& workload, const std::string& name, const Samples& samples, const Samples& first,
           double latency) {
  const double delay = median(samples.delays);
  const auto control = static_cast<long>(median(samples.control));
  std::printf("%-6s %-18s delay %8.2f us = %5.1f L  ratio %5.2f  whole run %6.1f L  control messages %7s\n",
              workload.c_str(), name.c_str(), delay * 1e6, delay / latency, median(first.delays) / delay,
              median(samples.spans) / latency, control > 0 ? std::to_string(control).c_str() : "-");
  std::fflush(stdout);
}

void compare(int runs, const std::vector<std::string>& workloads, const std::vector<std::string>& names,
             bool torus) {
  int self = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &self);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const double latency = one_way_latency(self, std::max(runs, 9));
  if (self == 0)
    std::printf("%d ranks, one-way latency L = %.3f us, medians of %d runs\n", size, latency * 1e6, runs);
  const std::vector<int> neighbours = torus ? torus_neighbours(self, size) : std::vector<int>{};
  Inbox inbox;
  std::vector<Scheme> schemes;
  schemes.reserve(names.size());
  for (const std::string& name : names) schemes.push_back(make_scheme(name, neighbours));
  int id = 0;
  for (const std::string& workload : workloads) {
    std::vector<Samples> samples(schemes.size());
    for (int run = 0; run < runs; ++run) {
      for (std::size_t i = 0; i < schemes.size(); ++i) {
        measure(schemes[i], {inbox, self, size, neighbours, latency, workload, ++id, Work::mix(run)},
                samples[i]);
      }
    }
    for (std::size_t i = 0; i < names.size() && self == 0; ++i)
      print(workload, names[i], samples[i], samples[0], latency);
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (argc < 4) MPI_Abort(MPI_COMM_WORLD, 2);
  bench::compare(std::stoi(argv[1]), bench::split(argv[2]), bench::split(argv[3]), argc > 4);
  MPI_Finalize();
}
