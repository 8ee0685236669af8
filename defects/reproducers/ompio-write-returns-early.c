/*
 * Each rank reads back what it has just written with a collective call, through the same handle.
 * Launch: mpiexec -n 3 ./reproducer
 */
#include "new_file.h"
#include "odd_storage.h"

static void reproduce(void) {
    microseconds_before_write = 2000;
    int found = 0;
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);

    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    for (int round = 1; round <= 20; ++round) {
        int back = 0;
        MPI_File_write_at_all(file, rank, &round, 1, MPI_INT, MPI_STATUS_IGNORE);
        MPI_File_read_at(file, rank, &back, 1, MPI_INT, MPI_STATUS_IGNORE);
        found += back != round;
    }
    MPI_File_close(&file);
    expect("reads of an old value", 0, found);
}
