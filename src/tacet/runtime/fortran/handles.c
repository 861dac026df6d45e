/* The calls of tacet/mpi.h that take MPI handles, with Fortran's handles in their place. */
#include <stddef.h>

#include "tacet/mpi.h"

int tacet_fortran_create(int comm, const char* algorithm, tacet_detector** out) {
  return tacet_detector_create(MPI_Comm_f2c(comm), algorithm, out);
}

int tacet_fortran_create_neighbours(int comm, const char* algorithm, int count, const int* neighbours,
                                    tacet_detector** out) {
  return tacet_detector_create_neighbours(MPI_Comm_f2c(comm), algorithm, count, neighbours, out);
}

int tacet_fortran_wait(tacet_detector* detector, int* request, MPI_Fint* status, const double* deadline) {
  MPI_Request own = request != NULL ? MPI_Request_f2c(*request) : MPI_REQUEST_NULL;
  MPI_Status received;
  const int outcome = deadline != NULL ? tacet_wait_until(detector, &own, &received, *deadline)
                                       : tacet_wait(detector, &own, &received);
  if (request != NULL) *request = MPI_Request_c2f(own);
  if (outcome == 0 && status != NULL && status != MPI_F_STATUS_IGNORE) MPI_Status_c2f(&received, status);
  return outcome;
}

int tacet_fortran_contribute_int(tacet_detector* detector, int op, int slot, int64_t value) {
  return tacet_contribute_int(detector, MPI_Op_f2c(op), slot, value);
}

int tacet_fortran_contribute_double(tacet_detector* detector, int op, int slot, double value) {
  return tacet_contribute_double(detector, MPI_Op_f2c(op), slot, value);
}

int tacet_fortran_result_int(tacet_detector* detector, int op, int slot, int64_t* out) {
  return tacet_result_int(detector, MPI_Op_f2c(op), slot, out);
}

int tacet_fortran_result_double(tacet_detector* detector, int op, int slot, double* out) {
  return tacet_result_double(detector, MPI_Op_f2c(op), slot, out);
}
