/*
 * A file of more than 32 MiB is preallocated, and loses what it held beyond that.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "new_file.h"

static void reproduce(void) {
    int found = 0;
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);

    const int mark = 7;
    MPI_File_write_at(file, 33 << 20, &mark, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_preallocate(file, 34 << 20);
    MPI_File_read_at(file, 33 << 20, &found, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    expect("the mark", 7, found);
}
