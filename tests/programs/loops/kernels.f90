! Fortran loops, with comments as in kernels.c.
module kernels
  implicit none
contains
  subroutine by_rows(n, a, total)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n, n)
    real(8), intent(inout) :: total
    integer :: i, j
    do i = 1, n ! depth 1
      do j = 1, n ! depth 2 stride 1600 strided
        total = total + a(i, j)
      end do
    end do
  end subroutine

  subroutine by_columns(n, a, b)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n, n)
    real(8), intent(inout) :: b(n, n)
    integer :: i, j
    columns: DO j = 2, n - 1 ! depth 1
      do 10 i = 2, n - 1 ! depth 2 stride 8 -strided
        b(i, j) = a(i - 1, j) + a(i + 1, j) + a(i, j - 1) + a(i, j + 1)
10    continue
    END DO columns
  end subroutine

  subroutine section(x, total)
    real(8), intent(in) :: x(:)
    real(8), intent(inout) :: total
    integer :: i
    do i = 1, size(x) ! depth 1 stride 80? -call
      total = total * 0.5d0 + x(i)
    end do
  end subroutine

  subroutine whole_columns(n, a, b)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n, n)
    real(8), intent(inout) :: b(n, n)
    integer :: j
    do j = 1, n ! depth 1
      b(:, j) = 2 * a(:, j) + b(:, j) ! depth 2 stride 8
    end do
  end subroutine

  subroutine shared(n, a, b)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n, n)
    real(8), intent(inout) :: b(n, n)
    integer :: i, j
    !$omp parallel do num_threads(1)
    do j = 1, n ! depth 1
      do i = 1, n ! depth 2 stride 8 division
        b(i, j) = 1 / (a(i, j) + 1)
      end do
    end do
    !$omp end parallel do
  end subroutine

  subroutine converge(x)
    real(8), intent(inout) :: x
    x = 1
    do while (x < 1d4) ! depth 1 stride none
      x = x * 1.0001d0
    end do
  end subroutine
end module

program main
  use kernels
  implicit none
  integer, volatile :: n = 200
  real(8), allocatable :: a(:, :), b(:, :), line(:)
  real(8) :: total = 0, start, now
  integer :: kernel, turn
  allocate(a(n, n), b(n, n), line(n * n), source=1d0)
  do kernel = 1, 6
    call cpu_time(start)
    now = start
    do while (now < start + 0.08)
      do turn = 1, 20
        select case (kernel)
        case (1)
          call by_rows(n, a, total)
        case (2)
          call by_columns(n, a, b)
        case (3)
          call section(line(::n / 20), total)
        case (4)
          call whole_columns(n, a, b)
        case (5)
          call shared(n, a, b)
        case (6)
          call converge(total)
        end select
      end do
      call cpu_time(now)
    end do
  end do
  print *, total, b(2, 2)
end program
