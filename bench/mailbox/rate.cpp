// Message rates between two ranks, which both send and both receive. usage: mpirun -n 2 bench_rate [SCALE]

#include <array>
#include <cstdint>
#include <cstdio>
#include <numeric>

#include "harness.hpp"
#include "tacet/base/error.hpp"
#include "tacet/runtime/mailbox.hpp"

namespace tacet::bench {
namespace {

// Every contender writes a key and a value at the front of each message, and adds the value to a table.
template <std::size_t Bytes>
using Item = std::array<std::uint64_t, Bytes / sizeof(std::uint64_t)>;

class Table {
 public:
  void handle(const auto& item) { cells_[item[0] % cells_.size()] += item[1]; }
  void expect(std::uint64_t messages) const {
    ensure(std::accumulate(cells_.begin(), cells_.end(), std::uint64_t{0}) == messages,
           "every message arrives");
  }

 private:
  std::array<std::uint64_t, 1024> cells_{};
};

// The ceiling: the receiver knows what will come, so there is no dispatch and no detection.
template <std::size_t Bytes>
double by_hand(std::size_t per_send, std::size_t wanted) {
  const std::size_t window = per_send * Bytes < 100 ? 64 : 8;
  const std::size_t rounds = std::max<std::size_t>(1, wanted / (per_send * window));
  const Pinned pinned(world_rank());
  const int peer = 1 - world_rank();
  const auto bytes = static_cast<int>(per_send * Bytes);
  std::vector<Item<Bytes>> out(per_send * window);
  std::vector<Item<Bytes>> in(per_send * window);
  std::vector<MPI_Request> requests(2 * window);
  Table table;
  std::uint64_t sent = 0;
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (std::size_t round = 0; round < rounds; ++round) {
    for (std::size_t w = 0; w < window; ++w) {
      MPI_Irecv(&in[w * per_send], bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &requests[w]);
    }
    for (std::size_t w = 0; w < window; ++w) {
      for (std::size_t i = w * per_send; i < (w + 1) * per_send; ++i) {
        out[i][0] = sent++;
        out[i][1] = 1;
      }
      MPI_Isend(&out[w * per_send], bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &requests[window + w]);
    }
    MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
    for (const auto& item : in) table.handle(item);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  const double seconds = MPI_Wtime() - start;
  table.expect(sent);
  return static_cast<double>(sent) / seconds;
}

// A megabyte is sent as users would, in a vector.
template <std::size_t Bytes>
auto blank_message() {
  if constexpr (Bytes <= 1024) {
    return Item<Bytes>{};
  } else {
    return std::vector<std::uint64_t>(Bytes / sizeof(std::uint64_t));
  }
}

template <std::size_t Bytes>
double by_mailbox(const std::string& transport, std::size_t messages) {
  using Message = decltype(blank_message<Bytes>());
  return on_two_ranks(transport, [messages](Transport& ranks) {
    Mailbox<Message> mail(ranks);
    Table table;
    mail.on([&table](const Message& message) { table.handle(message); });
    const double seconds = timed(ranks, [&] {
      const Rank peer = 1 - mail.rank();
      Message message = blank_message<Bytes>();
      for (std::uint64_t sent = 0; sent < messages; ++sent) {
        message[0] = sent;
        message[1] = 1;
        mail.send(peer, message);
      }
      mail.wait();
    });
    table.expect(messages);
    return static_cast<double>(messages) / seconds;
  });
}

template <std::size_t Bytes>
void compare(double scale) {
  const auto messages = std::max<std::size_t>(8, static_cast<std::size_t>(scale * 320e6 / Bytes));
  const std::size_t unbatched = std::min(messages, static_cast<std::size_t>(scale * 5e5));
  std::vector<Contender> contenders{{"one MPI_Isend each", [=] { return by_hand<Bytes>(1, unbatched); }}};
  for (const std::size_t packed : {4000, 16'000, 64'000}) {
    if (packed < Bytes) continue;
    contenders.push_back({"packed by hand, " + std::to_string(packed) + " B",
                          [=] { return by_hand<Bytes>(packed / Bytes, messages); }});
  }
  const std::size_t peers = contenders.size();
  for (const std::string transport : {"mpi", "threads", "tcp"}) {
    const std::size_t count = transport == "tcp" ? messages / 4 : messages;
    contenders.push_back({"Mailbox on " + transport, [=] { return by_mailbox<Bytes>(transport, count); }});
  }
  race(contenders);
  if (world_rank() != 0) return;
  double ceiling = 0;
  for (std::size_t i = 0; i < peers; ++i) ceiling = std::max(ceiling, contenders[i].median);
  std::printf("\n%-26s %14s %8s %10s %10s\n", (std::to_string(Bytes) + "-byte messages").c_str(), "/s a rank",
              "GB/s", "x Isend", "x ceiling");
  for (const auto& [name, run, rate] : contenders) {
    std::printf("%-26s %14.0f %8.2f %10.2f %10.2f\n", name.c_str(), rate, rate * Bytes / 1e9,
                rate / contenders[0].median, rate / ceiling);
  }
}

}  // namespace
}  // namespace tacet::bench

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const double scale = argc > 1 ? std::stod(argv[1]) : 1;
  tacet::bench::compare<16>(scale);
  tacet::bench::compare<1024>(scale);
  tacet::bench::compare<std::size_t{1} << 20>(scale);
  MPI_Finalize();
}
