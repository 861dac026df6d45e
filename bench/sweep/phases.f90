! usage: mpirun sweep_fortran COUNT
! Times COUNT phases of one message each through the Fortran interface, and prints the seconds as CSV.
program phases
  use mpi_f08
  use tacet_f08
  implicit none (type, external)
  character(20) :: word
  integer :: count, rank, ranks, phase
  double precision :: start
  type(tacet_detector) :: detector

  call get_command_argument(1, word)
  read (word, *) count
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call tacet_detector_create(MPI_COMM_WORLD, detector)
  call MPI_Barrier(MPI_COMM_WORLD)
  start = MPI_Wtime()
  do phase = 1, count
    call tacet_sent(detector, mod(rank + 1, ranks))
    call tacet_received(detector, mod(rank + ranks - 1, ranks))
    do while (tacet_idle(detector) /= TACET_DONE)
    end do
  end do
  if (rank == 0) print '("timed", /, f0.9)', MPI_Wtime() - start
  call tacet_detector_free(detector)
  call MPI_Finalize()
end program phases
