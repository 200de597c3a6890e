! Spends its time under an automatic array of a megabyte, which -fstack-arrays puts on the stack.
subroutine relax(field, count)
  integer :: count, turn, i
  real(8) :: field(count), start, now
  call cpu_time(start)
  now = start
  do while (now - start < 0.6d0)
    do turn = 1, 20000
      do i = 2, 64
        field(i) = 0.5d0 * (field(i) + field(i - 1))
      end do
    end do
    call cpu_time(now)
  end do
end subroutine

subroutine solve(count)
  integer :: count
  real(8) :: field(count)
  field(1:64) = 1
  call relax(field, count)
  print *, field(64)
end subroutine

program automatic
  call solve(131072 + command_argument_count())
end program
