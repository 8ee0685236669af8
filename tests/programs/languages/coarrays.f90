! Two images count with atomics and under a lock, and write into each other's coarray.
program coarrays
  use iso_fortran_env
  implicit none
  integer(atomic_int_kind) :: counter[*]
  type(lock_type) :: guard[*]
  integer :: total[*], row(6)[*], turn, counted

  counter = 0
  total = 0
  row = 0
  sync all
  do turn = 1, 100
    call atomic_add(counter[1], 1)
    lock (guard[1])
    total[1] = total[1] + 1
    unlock (guard[1])
  end do
  row(1:5:2)[3 - this_image()] = [1, 2, 3]
  sync all
  call atomic_ref(counted, counter[1])
  if (counted == 200 .and. total[1] == 200 .and. all(row == [1, 0, 2, 0, 3, 0])) print '(a)', 'right'
end program
