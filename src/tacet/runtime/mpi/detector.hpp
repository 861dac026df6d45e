#pragma once

// What a Detector can do on MPI alone.

#include <mpi.h>

#include <optional>
#include <vector>

#include "tacet/runtime/detector.hpp"
#include "tacet/transport/mpi.hpp"

namespace tacet {

// This rank's neighbours in a Cartesian, graph or distributed graph communicator, in either direction, for
// `DetectorOptions::neighbours`. Nothing if the communicator has no topology.
std::optional<std::vector<Rank>> topology_neighbours(MPI_Comm communicator);

// MPI_Wait for a receive, with the detector idle meanwhile. Returns true when the phase ends, and leaves the
// request pending; or false when the request completes, which the caller must then count as received.
///
// It blocks inside MPI, so no other thread may use the transport, except through this detector's workers.
bool wait_or_receive(Detector& detector, MPI_Request& request, MPI_Status* status = MPI_STATUS_IGNORE);

namespace runtime {
// MPI_Test, except that a null request never completes.
bool has_arrived(MPI_Request& request, MPI_Status* status);
}  // namespace runtime

}  // namespace tacet
