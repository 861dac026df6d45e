// Mailbox away from its best case. usage: mpirun -n 2 bench_patterns [SCALE]

#include <cstdint>
#include <cstdio>

#include "harness.hpp"
#include "tacet/base/error.hpp"
#include "tacet/base/random.hpp"
#include "tacet/runtime/mailbox.hpp"

namespace tacet::bench {
namespace {

struct Pair {
  std::uint64_t key, value;
};
struct Token {
  int hops;
};
using Mail = Mailbox<Pair, Token, std::string>;

struct Pattern {
  const char* name;
  int count;
  void (*send)(Mail&, int count);
};

void scatter(Mail& mail, int count) {
  Random random(mail.rank());
  for (int i = 0; i < count; ++i) mail.send(static_cast<Rank>(random.below(mail.size())), Pair{0, 1});
}

constexpr Pattern patterns[] = {
    {"16 bytes to random ranks", 4'000'000, scatter},
    {"two types in turn", 2'000'000,
     [](Mail& mail, int count) {
       for (int i = 0; i < count; ++i)
         i % 2 == 0 ? mail.send(1 - mail.rank(), Pair{0, 1}) : mail.send(1 - mail.rank(), Token{0});
     }},
    {"strings of 40 bytes", 1'000'000,
     [](Mail& mail, int count) {
       const std::string text(40, 'x');
       for (int i = 0; i < count; ++i) mail.send(1 - mail.rank(), text);
     }},
    {"one token to and fro, a hop", 4000,
     [](Mail& mail, int count) {
       if (mail.rank() == 0) mail.send(1, Token{count});
     }},
    {"a phase of one message each", 2000,
     [](Mail& mail, int count) {
       for (int i = 0; i < count; ++i) {
         mail.send(1 - mail.rank(), Pair{0, 1});
         mail.wait();
       }
     }},
};

// Nanoseconds for each of a rank's `count`.
double measure(Transport& ranks, const MailboxOptions& options, const Pattern& pattern, double scale) {
  const auto count = static_cast<int>(pattern.count * scale);
  Mail mail(ranks, options);
  std::uint64_t sum = 0;
  mail.on([&](Pair pair) { sum += pair.value; });
  mail.on([&](const std::string& text) { sum += text.size(); });
  mail.on([&](Token token) {
    if (token.hops > 0) mail.send(1 - mail.rank(), Token{token.hops - 1});
  });
  const double seconds = timed(ranks, [&] {
    pattern.send(mail, count);
    mail.wait();
  });
  ensure(mail.statistics().messages_handled > 0, "messages arrive");
  return seconds * 1e9 / count;
}

void two_ranks(double scale) {
  std::vector<Contender> contenders;
  for (const Pattern& pattern : patterns) {
    for (const std::string transport : {"mpi", "threads", "tcp"}) {
      contenders.push_back({pattern.name, [=] {
                              return on_two_ranks(transport, [&](Transport& ranks) {
                                return measure(ranks, {}, pattern, scale);
                              });
                            }});
    }
  }
  race(contenders);
  if (world_rank() != 0) return;
  std::printf("\n%-30s %10s %10s %10s\n", "2 ranks, nanoseconds each", "mpi", "threads", "tcp");
  for (std::size_t i = 0; i < contenders.size(); i += 3) {
    std::printf("%-30s %10.1f %10.1f %10.1f\n", contenders[i].name.c_str(), contenders[i].median,
                contenders[i + 1].median, contenders[i + 2].median);
  }
}

void many_threads(double scale) {
  std::vector<Contender> contenders;
  for (const Rank ranks : {8, 64, 256}) {
    for (const Rank direct : {ranks, 0}) {
      contenders.push_back({std::to_string(ranks) + " ranks", [=] {
                              double each = 0;
                              run_threads(ranks, [&](Transport& transport) {
                                const double mine = measure(transport, {.max_direct_ranks = direct},
                                                            patterns[0], 2 * scale / ranks);
                                if (transport.rank() == 0) each = mine / ranks;
                              });
                              return each;
                            }});
    }
  }
  race(contenders);
  std::printf("\n%-30s %10s %10s\n", "threads, ns a random message", "one hop", "two hops");
  for (std::size_t i = 0; i < contenders.size(); i += 2) {
    std::printf("%-30s %10.1f %10.1f\n", contenders[i].name.c_str(), contenders[i].median,
                contenders[i + 1].median);
  }
}

}  // namespace
}  // namespace tacet::bench

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const double scale = argc > 1 ? std::stod(argv[1]) : 1;
  tacet::bench::two_ranks(scale);
  if (tacet::bench::world_rank() == 0) tacet::bench::many_threads(scale);
  tacet::bench::meet_asleep();
  MPI_Finalize();
}
