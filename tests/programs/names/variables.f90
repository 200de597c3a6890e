! Variables whose names and types the tests know. It is built, and never run.
module fields
  implicit none
  type cell
    integer :: owner
    real :: flux(-1:2)
  end type
  real(8) :: heat(3, 0:200)
  type(cell), allocatable :: cells(:)
contains
  subroutine prepare(n)
    integer, intent(in) :: n
    integer, save :: visits(3)
    real :: low, high
    common /limits/ low, high(4)
    allocate(cells(n))
    read (*, *) visits, low, high, heat
  end subroutine
end module

program variables
  use fields
  call prepare(command_argument_count())
end program
