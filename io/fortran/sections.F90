! Moves a section of `grid` to or from `flat` through MPI. `s` has each dimension's first, last and step.
! The acts are those of io/languages.cpp. Each function gives MPI's error code, or -1 if it does not promise the act.

#define SECTION grid(s(1):s(2):s(3), s(4):s(5):s(6), s(7):s(8):s(9))

integer(c_int) function move_with_f08(act, grid, s, flat, count, path, length) result(code) bind(C)
    use, intrinsic :: iso_c_binding, only: c_char, c_int
    use mpi_f08
    implicit none
    integer(c_int), value :: act, count, length
    integer(c_int), asynchronous :: grid(8, 6, 4), flat(count)
    integer(c_int), intent(in) :: s(9)
    character(kind=c_char), intent(in) :: path(length)
    integer(MPI_OFFSET_KIND), parameter :: start = 0
    integer(MPI_ADDRESS_KIND), parameter :: base = 0
    character(length) :: name
    type(MPI_File) :: file
    type(MPI_Status) :: status
    type(MPI_Win) :: window
    integer :: rank

    if (act <= 1) then
        name = transfer(path, name)
        call MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, &
                           MPI_INFO_NULL, file, code)
        if (code /= MPI_SUCCESS) return
        if (act == 0) then
            call MPI_File_write_at(file, start, SECTION, &
                count, MPI_INTEGER, status, code)
            call MPI_File_read_at(file, start, flat, count, MPI_INTEGER, status)
        else
            call MPI_File_write_at(file, start, flat, count, MPI_INTEGER, status)
            call MPI_File_read_at(file, start, SECTION, &
                count, MPI_INTEGER, status, code)
        end if
        call MPI_File_close(file)
    else if (MPI_SUBARRAYS_SUPPORTED) then
        call MPI_Comm_rank(MPI_COMM_WORLD, rank)
        call MPI_Win_create(flat, base + 4 * count, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window, code)
        if (code /= MPI_SUCCESS) return
        call MPI_Win_fence(0, window)
        if (act == 2) call MPI_Put(SECTION, &
            count, MPI_INTEGER, rank, base, count, MPI_INTEGER, window, code)
        if (act == 3) call MPI_Get(SECTION, &
            count, MPI_INTEGER, rank, base, count, MPI_INTEGER, window, code)
        call MPI_Win_fence(0, window)
        call MPI_Win_free(window)
    else
        code = -1
    end if
end function

integer(c_int) function move_with_module(act, grid, s, flat, count, path, length) result(code) bind(C)
    use, intrinsic :: iso_c_binding, only: c_char, c_int
    use mpi
    implicit none
    integer(c_int), value :: act, count, length
    integer(c_int) :: grid(8, 6, 4), flat(count, 1, 1)
    integer(c_int), intent(in) :: s(9)
    character(kind=c_char), intent(in) :: path(length)
    integer(MPI_OFFSET_KIND), parameter :: start = 0
    character(length) :: name
    integer :: file, other_code, status(MPI_STATUS_SIZE)

    name = transfer(path, name)
    call MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, &
                       MPI_INFO_NULL, file, code)
    if (code /= MPI_SUCCESS) return
    if (act == 0) then
        call MPI_File_write_at(file, start, SECTION, &
            count, MPI_INTEGER, status, code)
        call MPI_File_read_at(file, start, flat, count, MPI_INTEGER, status, other_code)
    else
        call MPI_File_write_at(file, start, flat, count, MPI_INTEGER, status, other_code)
        call MPI_File_read_at(file, start, SECTION, &
            count, MPI_INTEGER, status, code)
    end if
    call MPI_File_close(file, other_code)
end function
