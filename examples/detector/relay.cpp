// Three phases with no barrier between them. In each, every rank starts a token round the ring.

#include <cstdio>

#include "tacet/runtime/mpi/detector.hpp"

namespace {

void relay(tacet::Detector& detector, int next, int laps) {
  const int tag = static_cast<int>(detector.phase() % 2);
  const auto send = [&](int hops) {
    detector.sent(next);
    MPI_Bsend(&hops, 1, MPI_INT, next, tag, MPI_COMM_WORLD);
  };
  const auto serve = [&] {
    int found = 0;
    int hops = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &found, &status);
    if (found == 0) return false;
    MPI_Recv(&hops, 1, MPI_INT, status.MPI_SOURCE, tag, MPI_COMM_WORLD, &status);
    detector.received(status.MPI_SOURCE);
    detector.contribute(tacet::Reduce::sum, 1);
    if (hops > 1) send(hops - 1);
    return true;
  };
  send(laps * detector.transport().size());
  while (const auto report = detector.wait_for(std::chrono::seconds(30), serve)) {
    std::fprintf(stderr, "%s\n", to_text(*report).c_str());
  }
}

}  // namespace

int main() {
  static char buffer[1 << 20];
  MPI_Init(nullptr, nullptr);
  MPI_Buffer_attach(buffer, sizeof buffer);
  {
    tacet::MpiTransport transport;
    tacet::Detector detector(transport);
    for (int laps = 1; laps <= 3; ++laps) {
      relay(detector, (transport.rank() + 1) % transport.size(), laps);
      if (transport.rank() == 0) std::printf("%d hops\n", detector.result<int>(tacet::Reduce::sum));
    }
  }
  MPI_Finalize();
}
