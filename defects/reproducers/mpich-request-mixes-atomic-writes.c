/*
 * In atomic mode both ranks write the same two integers, each of which has its own aggregator.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include "new_file.h"

static void reproduce(void) {
    int found = 0;
    MPI_Info hints;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "cb_nodes", "2");
    MPI_Info_set(hints, "cb_config_list", "*:*");
    MPI_File file = new_file(MPI_COMM_WORLD, hints);

    MPI_File_set_atomicity(file, 1);
    for (int round = 0; round < 50; ++round) {
        int values[2] = {rank, rank};
        MPI_Request request;
        MPI_File_iwrite_at_all(file, 0, values, 2, MPI_INT, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_File_read_at(file, 0, values, 2, MPI_INT, MPI_STATUS_IGNORE);
        found += values[0] != values[1];
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_File_close(&file);
    expect("rounds with a mixed outcome", 0, found);
}
