#include "tacet/runtime/mpi/detector.hpp"

#include "tacet/base/error.hpp"
#include "tacet/transport/mpi_frames.hpp"

namespace tacet {
namespace {

using transport::check_mpi;

std::vector<Rank> cartesian_neighbours(MPI_Comm communicator) {
  int dimensions = 0;
  check_mpi(MPI_Cartdim_get(communicator, &dimensions));
  std::vector<Rank> ranks(2 * static_cast<std::size_t>(dimensions));
  for (int axis = 0; axis < dimensions; ++axis) {
    check_mpi(MPI_Cart_shift(communicator, axis, 1, &ranks[2 * axis], &ranks[2 * axis + 1]));
  }
  std::erase(ranks, MPI_PROC_NULL);
  return ranks;
}

// The edges into a rank are listed only at their sources, so this reads the whole graph.
std::vector<Rank> graph_neighbours(MPI_Comm communicator) {
  int self = 0;
  int nodes = 0;
  int edges = 0;
  check_mpi(MPI_Comm_rank(communicator, &self));
  check_mpi(MPI_Graphdims_get(communicator, &nodes, &edges));
  std::vector<int> ends(nodes);
  std::vector<int> targets(edges + 1);  // MPI refuses a null array, even an empty one.
  check_mpi(MPI_Graph_get(communicator, nodes, edges, ends.data(), targets.data()));
  std::vector<Rank> ranks;
  for (int source = 0, edge = 0; source < nodes; ++source) {
    for (; edge < ends[source]; ++edge) {
      if (source == self) ranks.push_back(targets[edge]);
      if (targets[edge] == self) ranks.push_back(source);
    }
  }
  return ranks;
}

std::vector<Rank> distributed_graph_neighbours(MPI_Comm communicator) {
  int in = 0;
  int out = 0;
  int weighted = 0;
  check_mpi(MPI_Dist_graph_neighbors_count(communicator, &in, &out, &weighted));
  std::vector<Rank> ranks(in + out + 1);
  std::vector<int> weights(ranks.size());
  check_mpi(MPI_Dist_graph_neighbors(communicator, in, ranks.data(), weights.data(), out, &ranks[in],
                                     &weights[in]));
  ranks.pop_back();
  return ranks;
}

}  // namespace

bool runtime::has_arrived(MPI_Request& request, MPI_Status* status) {
  return request != MPI_REQUEST_NULL && transport::completed(request, status);
}

std::optional<std::vector<Rank>> topology_neighbours(MPI_Comm communicator) {
  int kind = MPI_UNDEFINED;
  check_mpi(MPI_Topo_test(communicator, &kind));
  if (kind == MPI_CART) return cartesian_neighbours(communicator);
  if (kind == MPI_GRAPH) return graph_neighbours(communicator);
  if (kind == MPI_DIST_GRAPH) return distributed_graph_neighbours(communicator);
  return std::nullopt;
}

bool wait_or_receive(Detector& detector, MPI_Request& request, MPI_Status* status) {
  if (runtime::has_arrived(request, status)) return false;
  for (Idler idler(detector.transport()); !detector.idle();) {
    auto* transport = dynamic_cast<MpiTransport*>(&detector.transport());
    if (transport != nullptr && detector.awaits_message()) {
      if (transport->wait_any(request, status)) return false;
    } else {
      if (runtime::has_arrived(request, status)) return false;
      detector.pause(idler);
    }
  }
  return true;
}

}  // namespace tacet
