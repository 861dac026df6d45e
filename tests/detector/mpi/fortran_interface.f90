! The module tacet, with `use mpi`. The example collatz_f08.f90 covers `use mpi_f08`.
program fortran_interface
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use mpi
  use tacet
  implicit none
  integer :: rank, ranks, ierror, request, status(MPI_STATUS_SIZE), next, previous
  integer, asynchronous :: number
  integer(int64) :: total
  real(real64) :: largest
  type(tacet_detector) :: detector, inner, worker
  type(tacet_hold) :: hold

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN, ierror)
  next = mod(rank + 1, ranks)
  previous = mod(rank + ranks - 1, ranks)

  call tacet_detector_create(MPI_COMM_WORLD, detector, "unheard-of", ierror=ierror)
  call check(ierror == TACET_ERR_USAGE .and. index(tacet_last_error(), "'unheard-of'") > 0, "a bad name")
  call tacet_detector_create(MPI_COMM_WORLD, detector, "echo-time   ", [previous, next], ierror)
  call check(ierror == 0, "a padded name")
  call tacet_worker_create(detector, worker, ierror)
  call check(ierror == TACET_ERR_USAGE, "a worker under plain MPI_Init")

  call tacet_detector_create_nested(detector, inner)
  call tacet_contribute(inner, MPI_MAX, 1, rank*0.5_real64)
  call check(tacet_wait(inner) == TACET_DONE, "the nested verdict")
  call tacet_result(inner, MPI_MAX, 1, largest)
  call check(nint(2*largest) == ranks - 1, "the maximum")
  call tacet_detector_free(inner)

  call MPI_Irecv(number, 1, MPI_INTEGER, MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, request, ierror)
  call tacet_sent(detector, next)
  call MPI_Send(rank, 1, MPI_INTEGER, next, 7, MPI_COMM_WORLD, ierror)
  call check(tacet_wait(detector, request, status) == 0, "a message")
  call check(status(MPI_SOURCE) == previous .and. request == MPI_REQUEST_NULL, "its status")
  call tacet_received(detector, status(MPI_SOURCE))
  call tacet_contribute(detector, MPI_SUM, 0, int(number, int64))

  if (rank == 0) then
    call tacet_hold_take(detector, hold, "timer")
    call check(tacet_wait(detector, MPI_Wtime()) == TACET_STALLED, "the deadline")
    call check(index(tacet_report_text(detector), "rank 0 is held by timer") > 0, "the report")
    call check(size(tacet_report_ranks(detector, TACET_HELD)) == 1, "the held ranks")
    call tacet_hold_release(hold)
  end if
  do while (tacet_idle(detector) == TACET_NOT_YET)
  end do
  call tacet_result(detector, MPI_SUM, 0, total)
  call check(tacet_phase(detector) == 1, "the phase")
  call check(total == ranks*(ranks - 1)/2, "the sum")
  call tacet_detector_free(detector)
  call MPI_Finalize(ierror)

contains

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop "wrong: "//what
  end subroutine check
end program fortran_interface
