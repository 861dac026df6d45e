/* Counts the steps of the Collatz sequences from 1 to 1000. Each number is handled by the rank that owns it,
 * so no rank can tell by itself when the work is over. Without tacet, the loop was a blocking MPI_Recv. */
#include <stdio.h>
#include <tacet/mpi.h>

static void pass_on(tacet_detector* detector, long number, int ranks) {
  const int owner = (int)(number % ranks);
  tacet_sent(detector, owner);
  MPI_Bsend(&number, 1, MPI_LONG, owner, 0, MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
  static char buffer[1 << 20];
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Buffer_attach(buffer, sizeof buffer);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  tacet_detector* detector;
  tacet_detector_create(MPI_COMM_WORLD, NULL, &detector);
  for (long start = 1 + rank; start <= 1000; start += ranks) pass_on(detector, start, ranks);

  long number;
  while (!tacet_recv(detector, &number, 1, MPI_LONG, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)) {
    if (number == 1) continue;
    tacet_contribute_int(detector, MPI_SUM, 0, 1);
    pass_on(detector, number % 2 == 0 ? number / 2 : 3 * number + 1, ranks);
  }

  int64_t steps;
  tacet_result_int(detector, MPI_SUM, 0, &steps);
  if (rank == 0) printf("%lld steps\n", (long long)steps);
  tacet_detector_free(detector);
  MPI_Finalize();
  return 0;
}
