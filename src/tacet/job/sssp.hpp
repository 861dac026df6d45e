#pragma once

#include <vector>

#include "tacet/graph/graph.hpp"
#include "tacet/job/job.hpp"

namespace tacet::job {

// Only rank 0's is read, and so only rank 0 needs the graph. It hands each rank its part.
struct SsspProblem {
  const graph::Graph* graph = nullptr;
  graph::Node source = 0;
  bool keep_distances = false;
};

struct SsspResult {
  std::uint64_t reached = 0;  // The source included.
  double distance_sum = 0;
  double farthest = 0;
  std::uint64_t visits = 0;  // How often a node's arcs were followed. Dijkstra's algorithm needs `reached`.
  std::vector<double> distances;  // On rank 0, if asked for. Infinite for a node that was not reached.
  Cost cost;
};

// Shortest paths from one node, with no rounds: each rank follows its nearest label first, sends what it
// finds to the nodes' owners, and corrects its labels as better ones arrive, until the detector says that
// nothing is left. Every rank calls it, and gets the result.
[[nodiscard]] SsspResult sssp(Transport& transport, const SsspProblem& problem,
                              const JobOptions& options = {});

}  // namespace tacet::job
