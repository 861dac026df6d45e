! collatz.c in Fortran. The blocking MPI_Recv has become MPI_Irecv and tacet_wait.
program collatz
  use, intrinsic :: iso_fortran_env, only: int64
  use mpi_f08
  use tacet_f08
  implicit none (type, external)
  character, save :: buffer(2**20)
  integer :: rank, ranks, start
  integer, asynchronous :: number
  integer(int64) :: steps
  type(tacet_detector) :: detector
  type(MPI_Request) :: request
  type(MPI_Status) :: status

  call MPI_Init()
  call MPI_Buffer_attach(buffer, size(buffer))
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)

  call tacet_detector_create(MPI_COMM_WORLD, detector)
  do start = 1 + rank, 1000, ranks
    call pass_on(start)
  end do

  do
    call MPI_Irecv(number, 1, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, request)
    if (tacet_wait(detector, request, status) == TACET_DONE) exit
    call tacet_received(detector, status%MPI_SOURCE)
    if (number == 1) cycle
    call tacet_contribute(detector, MPI_SUM, 0, 1_int64)
    call pass_on(merge(number/2, 3*number + 1, mod(number, 2) == 0))
  end do
  call MPI_Cancel(request)
  call MPI_Wait(request, status)

  call tacet_result(detector, MPI_SUM, 0, steps)
  if (rank == 0) print '(i0, " steps")', steps
  call tacet_detector_free(detector)
  call MPI_Finalize()

contains

  subroutine pass_on(next)
    integer, intent(in) :: next
    call tacet_sent(detector, mod(next, ranks))
    call MPI_Bsend(next, 1, MPI_INTEGER, mod(next, ranks), 0, MPI_COMM_WORLD)
  end subroutine pass_on
end program collatz
