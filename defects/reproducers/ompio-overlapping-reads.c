/*
 * In one collective read, rank 0 asks for 50 integers, and the others for 4 among them.
 * Launch: mpiexec -n 3 ./reproducer
 */
#include "new_file.h"

static void reproduce(void) {
    int found = 0;
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);

    int values[50];
    for (int place = 0; place < 50; ++place) {
        values[place] = 1000 + place;
    }
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_write_at(file, 0, values, rank == 0 ? 50 : 0, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
    const int count = rank == 0 ? 50 : 4;
    MPI_File_read_at_all(file, rank, values, count, MPI_INT, MPI_STATUS_IGNORE);
    for (int place = 0; place < count; ++place) {
        found += values[place] != 1000 + rank + place;
    }
    MPI_File_close(&file);
    expect("wrong integers", 0, found);
}
