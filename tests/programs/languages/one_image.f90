! A coarray program as it is first tried: on one image. OpenCoarrays makes a dynamic window at its start.
program one_image
  use iso_fortran_env
  implicit none
  integer(atomic_int_kind) :: counter[*]
  integer :: row(4)[*], counted

  counter = 0
  sync all
  call atomic_add(counter[1], 5)
  row(:)[1] = [1, 2, 3, 4]
  sync all
  call atomic_ref(counted, counter[1])
  if (counted == 5 * num_images() .and. row(4)[1] == 4) print '(a)', 'right'
end program
