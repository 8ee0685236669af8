! A rank sends itself the inner rows of an array, as a section.
! Build it with mpif90, and launch: mpiexec -n 1 ./reproducer
program reproducer
    use mpi_f08
    implicit none
    integer :: grid(4, 3, 1, 2), found(12), expected(12), cell

    call MPI_Init()
    grid = reshape([(cell, cell = 1, size(grid))], shape(grid))
    expected = pack(grid(2:3, :, :, :), .true.)
    call MPI_Sendrecv(grid(2:3, :, :, :), 12, MPI_INTEGER, 0, 0, found, 12, MPI_INTEGER, 0, 0, MPI_COMM_SELF, &
                      MPI_STATUS_IGNORE)
    call MPI_Finalize()
    cell = findloc(found == expected, .false., 1)
    if (cell == 0) then
        print '(a)', 'OK'
    else
        print '(3(a, i0))', 'WRONG: element ', cell, ': expected ', expected(cell), ', found ', found(cell)
        stop 1
    end if
end program
