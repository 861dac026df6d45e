! The C functions behind the modules tacet and tacet_f08.
module tacet_bindings
  use, intrinsic :: iso_c_binding
  implicit none (type, external)
  public

  interface
    integer(c_int) function c_create(comm, algorithm, out) bind(c, name="tacet_fortran_create")
      import
      integer(c_int), value :: comm
      character(kind=c_char), intent(in) :: algorithm(*)
      type(c_ptr), intent(out) :: out
    end function c_create

    integer(c_int) function c_create_neighbours(comm, algorithm, count, neighbours, out) &
      bind(c, name="tacet_fortran_create_neighbours")
      import
      integer(c_int), value :: comm, count
      character(kind=c_char), intent(in) :: algorithm(*)
      integer(c_int), intent(in) :: neighbours(*)
      type(c_ptr), intent(out) :: out
    end function c_create_neighbours

    integer(c_int) function c_create_nested(detector, algorithm, out) &
      bind(c, name="tacet_detector_create_nested")
      import
      type(c_ptr), value :: detector
      character(kind=c_char), intent(in) :: algorithm(*)
      type(c_ptr), intent(out) :: out
    end function c_create_nested

    integer(c_int) function c_worker_create(detector, out) bind(c, name="tacet_worker_create")
      import
      type(c_ptr), value :: detector
      type(c_ptr), intent(out) :: out
    end function c_worker_create

    subroutine c_free(detector) bind(c, name="tacet_detector_free")
      import
      type(c_ptr), value :: detector
    end subroutine c_free

    integer(c_int) function c_sent(detector, to) bind(c, name="tacet_sent")
      import
      type(c_ptr), value :: detector
      integer(c_int), value :: to
    end function c_sent

    integer(c_int) function c_received(detector, from) bind(c, name="tacet_received")
      import
      type(c_ptr), value :: detector
      integer(c_int), value :: from
    end function c_received

    integer(c_int) function c_idle(detector) bind(c, name="tacet_idle")
      import
      type(c_ptr), value :: detector
    end function c_idle

    integer(c_int) function c_idle_until(detector, deadline) bind(c, name="tacet_idle_until")
      import
      type(c_ptr), value :: detector
      real(c_double), value :: deadline
    end function c_idle_until

    integer(c_long) function c_phase(detector) bind(c, name="tacet_phase")
      import
      type(c_ptr), value :: detector
    end function c_phase

    integer(c_int) function c_wait(detector, request, status, deadline) bind(c, name="tacet_fortran_wait")
      import
      type(c_ptr), value :: detector
      integer(c_int), intent(inout), optional :: request, status(*)
      real(c_double), intent(in), optional :: deadline
    end function c_wait

    type(c_ptr) function c_report_text(detector) bind(c, name="tacet_report_text")
      import
      type(c_ptr), value :: detector
    end function c_report_text

    integer(c_int) function c_report_ranks(detector, which, out) bind(c, name="tacet_report_ranks")
      import
      type(c_ptr), value :: detector
      integer(c_int), value :: which
      type(c_ptr), intent(out) :: out
    end function c_report_ranks

    integer(c_int) function c_hold_take(detector, label, out) bind(c, name="tacet_hold_take")
      import
      type(c_ptr), value :: detector
      character(kind=c_char), intent(in) :: label(*)
      type(c_ptr), intent(out) :: out
    end function c_hold_take

    subroutine c_hold_release(hold) bind(c, name="tacet_hold_release")
      import
      type(c_ptr), value :: hold
    end subroutine c_hold_release

    integer(c_int) function c_contribute_int(detector, op, slot, number) &
      bind(c, name="tacet_fortran_contribute_int")
      import
      type(c_ptr), value :: detector
      integer(c_int), value :: op, slot
      integer(c_int64_t), value :: number
    end function c_contribute_int

    integer(c_int) function c_contribute_double(detector, op, slot, number) &
      bind(c, name="tacet_fortran_contribute_double")
      import
      type(c_ptr), value :: detector
      integer(c_int), value :: op, slot
      real(c_double), value :: number
    end function c_contribute_double

    integer(c_int) function c_result_int(detector, op, slot, out) bind(c, name="tacet_fortran_result_int")
      import
      type(c_ptr), value :: detector
      integer(c_int), value :: op, slot
      integer(c_int64_t), intent(out) :: out
    end function c_result_int

    integer(c_int) function c_result_double(detector, op, slot, out) &
      bind(c, name="tacet_fortran_result_double")
      import
      type(c_ptr), value :: detector
      integer(c_int), value :: op, slot
      real(c_double), intent(out) :: out
    end function c_result_double

    type(c_ptr) function c_last_error() bind(c, name="tacet_last_error")
      import
    end function c_last_error

    integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function c_strlen
  end interface
end module tacet_bindings
