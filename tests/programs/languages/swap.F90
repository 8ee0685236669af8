! Each of two ranks swaps 64 bits in the other's window, through one of the three bindings.
program swap
  use, intrinsic :: iso_c_binding
#if defined(USE_MPI_F08)
  use mpi_f08
  implicit none
  type(MPI_Win) :: window
  type(c_ptr) :: base
#else
#if defined(USE_MPI)
  use mpi
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  integer :: window
  integer(MPI_ADDRESS_KIND) :: base
#endif
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 64, start = 0
  integer(c_int64_t), pointer, volatile :: cell
  integer(c_int64_t), volatile :: old = 2_c_int64_t**40, new = 9, fetched = 0
  integer :: rank, code

  call MPI_Init(code)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, code)
  call MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, base, window, code)
  call c_f_pointer(transfer(base, c_null_ptr), cell)
  cell = old
  call MPI_Win_fence(0, window, code)
  call MPI_Compare_and_swap(new, old, fetched, MPI_INTEGER8, 1 - rank, start, window, code)
  call MPI_Win_fence(0, window, code)
  if (fetched == old .and. cell == new) print '(a)', 'right'
  call MPI_Win_free(window, code)
  call MPI_Finalize(code)
end program
