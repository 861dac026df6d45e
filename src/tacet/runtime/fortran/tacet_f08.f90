! The module tacet, for programs that `use mpi_f08`.
module tacet_f08
  use, intrinsic :: iso_c_binding, only: c_double, c_int64_t
  use mpi_f08, only: MPI_Comm, MPI_Op, MPI_Request, MPI_Status
  use tacet
  implicit none (type, external)
  public
  private :: c_double, c_int64_t, MPI_Comm, MPI_Op, MPI_Request, MPI_Status
  private :: create, wait_for_request, contribute_int, contribute_double, result_int, result_double

  interface tacet_detector_create
    module procedure create
  end interface tacet_detector_create

  interface tacet_wait
    module procedure wait_for_request
  end interface tacet_wait

  interface tacet_contribute
    module procedure contribute_int, contribute_double
  end interface tacet_contribute

  interface tacet_result
    module procedure result_int, result_double
  end interface tacet_result

contains

  subroutine create(comm, detector, algorithm, neighbours, ierror)
    type(MPI_Comm), intent(in) :: comm
    type(tacet_detector), intent(out) :: detector
    character(*), intent(in), optional :: algorithm
    integer, intent(in), optional :: neighbours(:)
    integer, intent(out), optional :: ierror
    call tacet_detector_create(comm%MPI_VAL, detector, algorithm, neighbours, ierror)
  end subroutine create

  ! Open MPI and MPICH both lay out type(MPI_Status) as their array of integers. Open MPI 4.1 lacks the
  ! standard's conversion, MPI_Status_f2f08.
  integer function wait_for_request(detector, request, status, deadline)
    type(tacet_detector), intent(in) :: detector
    type(MPI_Request), intent(inout) :: request
    type(MPI_Status), intent(inout) :: status
    real(c_double), intent(in), optional :: deadline
    integer :: fields(storage_size(status)/storage_size(0))
    wait_for_request = tacet_wait(detector, request%MPI_VAL, fields, deadline)
    if (wait_for_request == 0) status = transfer(fields, status)
  end function wait_for_request

  subroutine contribute_int(detector, op, slot, number, ierror)
    type(tacet_detector), intent(in) :: detector
    type(MPI_Op), intent(in) :: op
    integer, intent(in) :: slot
    integer(c_int64_t), intent(in) :: number
    integer, intent(out), optional :: ierror
    call tacet_contribute(detector, op%MPI_VAL, slot, number, ierror)
  end subroutine contribute_int

  subroutine contribute_double(detector, op, slot, number, ierror)
    type(tacet_detector), intent(in) :: detector
    type(MPI_Op), intent(in) :: op
    integer, intent(in) :: slot
    real(c_double), intent(in) :: number
    integer, intent(out), optional :: ierror
    call tacet_contribute(detector, op%MPI_VAL, slot, number, ierror)
  end subroutine contribute_double

  subroutine result_int(detector, op, slot, number, ierror)
    type(tacet_detector), intent(in) :: detector
    type(MPI_Op), intent(in) :: op
    integer, intent(in) :: slot
    integer(c_int64_t), intent(out) :: number
    integer, intent(out), optional :: ierror
    call tacet_result(detector, op%MPI_VAL, slot, number, ierror)
  end subroutine result_int

  subroutine result_double(detector, op, slot, number, ierror)
    type(tacet_detector), intent(in) :: detector
    type(MPI_Op), intent(in) :: op
    integer, intent(in) :: slot
    real(c_double), intent(out) :: number
    integer, intent(out), optional :: ierror
    call tacet_result(detector, op%MPI_VAL, slot, number, ierror)
  end subroutine result_double
end module tacet_f08
