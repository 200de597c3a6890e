! Spends its time on an allocatable array.
program arrays
  implicit none
  integer, allocatable :: counts(:)
  real :: now
  integer :: turn

  allocate(counts(1000)) ! /* allocate */
  counts = 0
  now = 0
  do while (now < 0.2)
    do turn = 1, 5000
      !$omp atomic
      counts(500) = counts(500) + 1
    end do
    call cpu_time(now)
  end do
  if (counts(500) == 0) stop 1
end program arrays
