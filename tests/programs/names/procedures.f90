! Time in a module procedure, an internal one, an external one, a parallel region and the program.
module grid
  implicit none
  real, volatile :: sink = 0
contains
  subroutine relax()
    integer :: i
    do i = 1, 30000000
      sink = sink + 1
    end do
    call smooth()
    !$omp parallel do num_threads(1)
    do i = 1, 30000000
      sink = sink + 2
    end do
  contains
    subroutine smooth()
      integer :: j
      do j = 1, 30000000
        sink = sink + 3
      end do
    end subroutine
  end subroutine
end module

subroutine legacy()
  use grid
  implicit none
  integer :: i
  do i = 1, 30000000
    sink = sink + 4
  end do
end subroutine

program weather
  use grid
  implicit none
  integer :: i
  call relax()
  call legacy()
  do i = 1, 30000000
    sink = sink + 5
  end do
end program
