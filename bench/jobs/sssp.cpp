// usage: mpirun -n RANKS bench_sssp RUNS GRAPH...
// Times `job sssp` beside its peers, from the first node. Reading and dealing out the graph are not timed.
#include "tacet/job/sssp.hpp"

#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>

#include "peers.hpp"
#include "tacet/base/error.hpp"
#include "tacet/graph/load.hpp"
#include "tacet/transport/mpi.hpp"

namespace tacet::bench {
namespace {

struct Contender {
  const char* name;
  std::function<Timing()> run;
  std::vector<Timing> timings;

  Timing median() {
    std::sort(timings.begin(), timings.end(),
              [](const Timing& a, const Timing& b) { return a.seconds < b.seconds; });
    return timings[timings.size() / 2];
  }
};

Timing ours(const graph::Graph& graph) {
  job::SsspResult result;
  run_mpi([&](Transport& transport) { result = job::sssp(transport, {&graph, 0}); });
  return {result.cost.seconds, result.distance_sum, result.visits};
}

// Delta-stepping is given the best of several widths, by trial on this very graph.
double best_width(const graph::Graph& graph) {
  double total = 0;
  for (graph::Arc arc = 0; arc < graph.arc_count(); ++arc) total += graph.weight(arc);
  std::pair<double, double> best{INFINITY, 1};
  for (const double share : {1.0 / 64, 1.0 / 16, 1.0 / 4, 1.0, 4.0}) {
    const double width = share * total / graph.arc_count();
    best = std::min(best, {delta_stepping(graph, 0, width).seconds, width});
  }
  return best.second;
}

void compare(const std::string& source, int runs, bool first_rank) {
  const graph::Graph graph = graph::load(source).graph;
  const double width = best_width(graph);
  std::vector<Contender> contenders{
      {"tacet job sssp", [&] { return ours(graph); }},
      {"level by level, MPI_Allreduce", [&] { return level_by_level(graph, 0); }},
      {"delta-stepping, best width", [&] { return delta_stepping(graph, 0, width); }},
      {"Dijkstra, one thread", [&] { return first_rank ? dijkstra(graph, 0) : Timing{}; }},
  };
  for (int run = 0; run < runs; ++run) {
    for (Contender& contender : contenders) contender.timings.push_back(contender.run());
  }
  if (!first_rank) return;

  const Timing own = contenders.front().median();
  std::printf("%-34s %9s %14s %16s\n", source.c_str(), "ms", "visits a node", "time over ours");
  for (Contender& contender : contenders) {
    const Timing timing = contender.median();
    ensure(std::abs(timing.distance_sum - own.distance_sum) <= 1e-9 * own.distance_sum,
           "all find the same distances");
    std::printf("  %-32s %9.1f %14.2f %15.2fx\n", contender.name, timing.seconds * 1e3,
                static_cast<double>(timing.visits) / graph.node_count(), timing.seconds / own.seconds);
  }
  std::fflush(stdout);
}

}  // namespace
}  // namespace tacet::bench

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 2; i < argc; ++i) tacet::bench::compare(argv[i], std::stoi(argv[1]), rank == 0);
  MPI_Finalize();
}
