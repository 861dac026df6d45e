! Termination detection for programs that `use mpi`. The calls are those of tacet/mpi.h. Errors go to the
! communicator's handler; under MPI_ERRORS_RETURN, a function's result or the optional `ierror` is negative.
module tacet
  use tacet_bindings
  implicit none (type, external)
  private

  public :: tacet_detector_create, tacet_detector_create_nested, tacet_worker_create, tacet_detector_free
  public :: tacet_sent, tacet_received, tacet_idle, tacet_wait, tacet_phase
  public :: tacet_report_text, tacet_report_ranks, tacet_last_error
  public :: tacet_hold_take, tacet_hold_release, tacet_contribute, tacet_result

  integer, parameter, public :: TACET_NOT_YET = 0, TACET_DONE = 1, TACET_STALLED = 2
  integer, parameter, public :: TACET_ERR_USAGE = -1, TACET_ERR_FAILED = -2
  integer, parameter, public :: TACET_BUSY = 0, TACET_HELD = 1, TACET_SHORT = 2, TACET_UNCOUNTED = 3

  type, public :: tacet_detector
    type(c_ptr) :: handle = c_null_ptr
  end type tacet_detector

  type, public :: tacet_hold
    type(c_ptr) :: handle = c_null_ptr
  end type tacet_hold

  interface tacet_detector_create
    module procedure create
  end interface tacet_detector_create

  interface tacet_wait
    module procedure wait_for_request, wait_for_verdict
  end interface tacet_wait

  interface tacet_contribute
    module procedure contribute_int, contribute_double
  end interface tacet_contribute

  interface tacet_result
    module procedure result_int, result_double
  end interface tacet_result

contains

  subroutine create(comm, detector, algorithm, neighbours, ierror)
    integer, intent(in) :: comm
    type(tacet_detector), intent(out) :: detector
    character(*), intent(in), optional :: algorithm
    integer, intent(in), optional :: neighbours(:)
    integer, intent(out), optional :: ierror
    if (present(neighbours)) then
      call tell(c_create_neighbours(comm, to_c(algorithm, "auto"), size(neighbours), neighbours, &
                                    detector%handle), ierror)
    else
      call tell(c_create(comm, to_c(algorithm, "auto"), detector%handle), ierror)
    end if
  end subroutine create

  subroutine tacet_detector_create_nested(parent, detector, algorithm, ierror)
    type(tacet_detector), intent(in) :: parent
    type(tacet_detector), intent(out) :: detector
    character(*), intent(in), optional :: algorithm
    integer, intent(out), optional :: ierror
    call tell(c_create_nested(parent%handle, to_c(algorithm, "auto"), detector%handle), ierror)
  end subroutine tacet_detector_create_nested

  subroutine tacet_worker_create(detector, worker, ierror)
    type(tacet_detector), intent(in) :: detector
    type(tacet_detector), intent(out) :: worker
    integer, intent(out), optional :: ierror
    call tell(c_worker_create(detector%handle, worker%handle), ierror)
  end subroutine tacet_worker_create

  subroutine tacet_detector_free(detector)
    type(tacet_detector), intent(inout) :: detector
    call c_free(detector%handle)
    detector%handle = c_null_ptr
  end subroutine tacet_detector_free

  subroutine tacet_sent(detector, to, ierror)
    type(tacet_detector), intent(in) :: detector
    integer, intent(in) :: to
    integer, intent(out), optional :: ierror
    call tell(c_sent(detector%handle, to), ierror)
  end subroutine tacet_sent

  subroutine tacet_received(detector, from, ierror)
    type(tacet_detector), intent(in) :: detector
    integer, intent(in) :: from
    integer, intent(out), optional :: ierror
    call tell(c_received(detector%handle, from), ierror)
  end subroutine tacet_received

  integer function tacet_idle(detector, deadline)
    type(tacet_detector), intent(in) :: detector
    real(c_double), intent(in), optional :: deadline
    if (present(deadline)) then
      tacet_idle = c_idle_until(detector%handle, deadline)
    else
      tacet_idle = c_idle(detector%handle)
    end if
  end function tacet_idle

  integer function wait_for_request(detector, request, status, deadline)
    type(tacet_detector), intent(in) :: detector
    integer, intent(inout) :: request, status(*)
    real(c_double), intent(in), optional :: deadline
    wait_for_request = c_wait(detector%handle, request, status, deadline)
  end function wait_for_request

  integer function wait_for_verdict(detector, deadline)
    type(tacet_detector), intent(in) :: detector
    real(c_double), intent(in), optional :: deadline
    wait_for_verdict = c_wait(detector%handle, deadline=deadline)
  end function wait_for_verdict

  ! A default integer, to go in tags. It wraps at 2**30.
  integer function tacet_phase(detector)
    type(tacet_detector), intent(in) :: detector
    tacet_phase = int(mod(c_phase(detector%handle), 2_c_long**30))
  end function tacet_phase

  function tacet_report_text(detector) result(text)
    type(tacet_detector), intent(in) :: detector
    character(:), allocatable :: text
    text = from_c(c_report_text(detector%handle))
  end function tacet_report_text

  function tacet_report_ranks(detector, which) result(ranks)
    type(tacet_detector), intent(in) :: detector
    integer, intent(in) :: which
    integer, allocatable :: ranks(:)
    integer(c_int), pointer :: listed(:)
    type(c_ptr) :: first
    integer :: length
    length = c_report_ranks(detector%handle, which, first)
    allocate (ranks(max(length, 0)))
    if (length <= 0) return
    call c_f_pointer(first, listed, [length])
    ranks(:) = listed
  end function tacet_report_ranks

  function tacet_last_error() result(text)
    character(:), allocatable :: text
    text = from_c(c_last_error())
  end function tacet_last_error

  subroutine tacet_hold_take(detector, hold, label, ierror)
    type(tacet_detector), intent(in) :: detector
    type(tacet_hold), intent(out) :: hold
    character(*), intent(in), optional :: label
    integer, intent(out), optional :: ierror
    call tell(c_hold_take(detector%handle, to_c(label, "a hold"), hold%handle), ierror)
  end subroutine tacet_hold_take

  subroutine tacet_hold_release(hold)
    type(tacet_hold), intent(inout) :: hold
    call c_hold_release(hold%handle)
    hold%handle = c_null_ptr
  end subroutine tacet_hold_release

  subroutine contribute_int(detector, op, slot, number, ierror)
    type(tacet_detector), intent(in) :: detector
    integer, intent(in) :: op, slot
    integer(c_int64_t), intent(in) :: number
    integer, intent(out), optional :: ierror
    call tell(c_contribute_int(detector%handle, op, slot, number), ierror)
  end subroutine contribute_int

  subroutine contribute_double(detector, op, slot, number, ierror)
    type(tacet_detector), intent(in) :: detector
    integer, intent(in) :: op, slot
    real(c_double), intent(in) :: number
    integer, intent(out), optional :: ierror
    call tell(c_contribute_double(detector%handle, op, slot, number), ierror)
  end subroutine contribute_double

  subroutine result_int(detector, op, slot, number, ierror)
    type(tacet_detector), intent(in) :: detector
    integer, intent(in) :: op, slot
    integer(c_int64_t), intent(out) :: number
    integer, intent(out), optional :: ierror
    call tell(c_result_int(detector%handle, op, slot, number), ierror)
  end subroutine result_int

  subroutine result_double(detector, op, slot, number, ierror)
    type(tacet_detector), intent(in) :: detector
    integer, intent(in) :: op, slot
    real(c_double), intent(out) :: number
    integer, intent(out), optional :: ierror
    call tell(c_result_double(detector%handle, op, slot, number), ierror)
  end subroutine result_double

  subroutine tell(outcome, ierror)
    integer(c_int), intent(in) :: outcome
    integer, intent(out), optional :: ierror
    if (present(ierror)) ierror = outcome
  end subroutine tell

  function to_c(text, fallback) result(terminated)
    character(*), intent(in), optional :: text
    character(*), intent(in) :: fallback
    character(:), allocatable :: terminated
    terminated = fallback//c_null_char
    if (present(text)) terminated = trim(text)//c_null_char
  end function to_c

  function from_c(first) result(text)
    type(c_ptr), intent(in) :: first
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(first, letters, [c_strlen(first)])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end function from_c
end module tacet
