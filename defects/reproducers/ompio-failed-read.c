/*
 * The storage fails a read with EIO, and the call returns MPI_SUCCESS.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "new_file.h"
#include "odd_storage.h"

static void reproduce(void) {
    int found = 0;
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);

    int value = 7;
    MPI_File_write_at(file, 0, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    fails_reads = 1;
    found = MPI_File_read_at(file, 0, &value, 1, MPI_INT, MPI_STATUS_IGNORE) != MPI_SUCCESS;
    fails_reads = 0;
    MPI_File_close(&file);
    expect("errors", 1, found);
}
