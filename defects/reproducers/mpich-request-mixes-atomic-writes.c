/*
 * In atomic mode both ranks write the same two integers, each of which has its own aggregator.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include <mpi.h>
#include <stdio.h>

int main(void) {
    int rank, found = 0;
    MPI_File file;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_Info hints;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "cb_nodes", "2");
    MPI_Info_set(hints, "cb_config_list", "*:*");
    MPI_File_open(MPI_COMM_WORLD, "mpich-request-mixes-atomic-writes.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, hints, &file);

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

    if (found != 0) {
        printf("WRONG: rounds with a mixed outcome: expected 0, found %d\n", found);
    } else {
        fputs("OK\n", stdout);
    }
    MPI_Finalize();
    return found != 0;
}
