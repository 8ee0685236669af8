/*
 * MPI_Win_test makes no progress, so a send to the rank that polls it never ends, and nor does the epoch.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include "frame.h"

static void reproduce(void) {
    int* base;
    MPI_Win window;
    MPI_Win_allocate_shared(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);

    const int other_rank = 1 - rank;
    MPI_Group all, other;
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Group_incl(all, 1, &other_rank, &other);
    if (rank == 0) {
        MPI_Request request;
        MPI_Irecv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
        MPI_Win_post(other, 0, window);
        for (int done = 0; !done;) {
            MPI_Win_test(window, &done);
        }
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        MPI_Win_start(other, 0, window);
        sleep(1);
        MPI_Ssend(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
        MPI_Win_complete(window);
    }
    MPI_Group_free(&other);
    MPI_Group_free(&all);
    MPI_Win_free(&window);
}
