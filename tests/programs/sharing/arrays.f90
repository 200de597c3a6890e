! Sharing in Fortran arrays: `arrays NAME`.
module work
  use omp_lib
  implicit none
  real(8) :: sums(2, 2), spaced(32, 2)
contains
  subroutine accumulate(cell)
    real(8) :: cell
    real(8) :: stop_at
    integer :: i
    stop_at = omp_get_wtime() + 0.3d0
    do while (omp_get_wtime() < stop_at)
      do i = 1, 50000
        !$omp atomic
        cell = cell + 1
      end do
    end do
  end subroutine

  ! The first of two neighbouring cells that lie in one cacheline.
  integer function first_of_pair(cells)
    real(8) :: cells(*)
    first_of_pair = merge(2, 1, mod(loc(cells(2)), 64) == 0)
  end function

  subroutine on_heap()
    real(8), allocatable :: partial(:)
    allocate (partial(4))
    partial = 0
    !$omp parallel num_threads(2)
    call accumulate(partial(first_of_pair(partial) + omp_get_thread_num()))
    !$omp end parallel
  end subroutine

  subroutine in_common()
    real(8) :: energy, mass
    common /totals/ energy, mass
    if (omp_get_thread_num() == 0) call accumulate(energy)
    if (omp_get_thread_num() == 1) call accumulate(mass)
  end subroutine
end module

program arrays
  use work
  implicit none
  character(16) :: name
  call get_command_argument(1, name)
  if (name == 'allocatable') call on_heap()
  !$omp parallel num_threads(2)
  if (name == 'columns') call accumulate(sums(2, omp_get_thread_num() + 1))
  if (name == 'spaced') call accumulate(spaced(1, omp_get_thread_num() + 1))
  if (name == 'common') call in_common()
  !$omp end parallel
end program
