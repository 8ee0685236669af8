/*
 * In atomic mode two ranks write strided ranges that share two integers. One rank must win both.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include "new_file.h"
#include "odd_storage.h"

static void reproduce(void) {
    microseconds_before_write = 2000;
    int found = 0;
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);

    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT, 0, rank == 0 ? 24 : 8, &spaced);
    MPI_Type_commit(&spaced);
    MPI_File_set_view(file, rank == 0 ? 0 : 24, MPI_INT, spaced, "native", MPI_INFO_NULL);
    MPI_File_set_atomicity(file, 1);
    for (int round = 0; round < 8; ++round) {
        int values[7] = {rank, rank, rank, rank, rank, rank, rank};
        MPI_File_write_at(file, 0, values, rank == 0 ? 4 : 7, MPI_INT, MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_File_read_at(file, 0, values, 4, MPI_INT, MPI_STATUS_IGNORE);
        found += rank == 0 && values[1] != values[3];
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_File_close(&file);
    expect("rounds with a mixed outcome", 0, found);
}
