/*
 * Rank 1 writes the two ends of a record through a strided view, while rank 0 writes its middle.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include "new_file.h"
#include "odd_storage.h"

static void reproduce(void) {
    microseconds_after_read = 4000;
    int found = 0;
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);

    MPI_Datatype ends;
    MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
    MPI_Type_commit(&ends);
    MPI_File_set_view(file, 0, MPI_INT, rank == 1 ? ends : MPI_INT, "native", MPI_INFO_NULL);
    for (int round = 1; round <= 20; ++round) {
        int values[2] = {round, round};
        usleep(rank == 0 ? 1000 : 0);
        MPI_File_write_at(file, 1 - rank, values, 1 + rank, MPI_INT, MPI_STATUS_IGNORE);
        MPI_File_sync(file);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_File_sync(file);
        if (rank == 0) {
            MPI_File_read_at(file, 1, values, 1, MPI_INT, MPI_STATUS_IGNORE);
        }
        found += values[0] != round;
        MPI_File_sync(file);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_File_sync(file);
    }
    MPI_File_close(&file);
    expect("writes that were lost", 0, found);
}
