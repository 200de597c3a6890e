! The second half of a parallel loop does all the work.
module kernels
  implicit none
contains
  subroutine sweep(total)
    real(8), intent(out) :: total
    integer :: part, i
    total = 0
    !$omp parallel num_threads(2) private(i)
    !$omp do reduction(+:total)
    do part = 0, 1
      do i = 1, part * 150000000
        total = total + sqrt(real(i, 8))
      end do
    end do
    !$omp end do
    !$omp masked
    print *, total
    !$omp end masked
    !$omp end parallel
  end subroutine
end module

program uneven
  use kernels
  implicit none
  real(8) :: total
  call sweep(total)
end program
