#pragma once

// What `job sssp` is measured against.

#include "tacet/graph/graph.hpp"

namespace tacet::bench {

struct Timing {
  double seconds = 0;
  double distance_sum = 0;
  std::uint64_t visits = 0;
};

// On one thread, with a binary heap.
Timing dijkstra(const graph::Graph& graph, graph::Node source);

// Collective. Each round follows the arcs of every node that the last one improved, exchanges the offers with
// MPI_Alltoallv, and ends in an MPI_Allreduce. The partition and the filter on offers are those of the job.
Timing level_by_level(const graph::Graph& graph, graph::Node source);

// Collective. The same rounds, but each takes only the nearest bucket of `width`, as Meyer and Sanders'
// delta-stepping does.
Timing delta_stepping(const graph::Graph& graph, graph::Node source, double width);

}  // namespace tacet::bench
