/*
 * Under osc/sm with MPI_MODE_NOCHECK, the second epoch's MPI_Win_wait returns before the origin has put
 * anything.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include "frame.h"

static void reproduce(void) {
    const int other = 1 - rank;
    MPI_Group world, peer;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &other, &peer);
    int* cell;
    MPI_Win window;
    MPI_Win_allocate_shared(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &window);
    int found = 0;
    for (int epoch = 1; epoch <= 2; ++epoch) {
        if (rank == 1) {
            MPI_Win_post(peer, MPI_MODE_NOCHECK, window);
            MPI_Barrier(MPI_COMM_WORLD);
            MPI_Win_wait(window);
            found = *cell;
            MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
        } else {
            MPI_Request has_read;
            MPI_Irecv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, &has_read);
            MPI_Barrier(MPI_COMM_WORLD);
            MPI_Win_start(peer, MPI_MODE_NOCHECK, window);
            /* The put is late: it gives the target up to 3 s to read too early. */
            for (int tries = 0, done = 0; epoch == 2 && tries < 300 && !done; ++tries) {
                MPI_Test(&has_read, &done, MPI_STATUS_IGNORE);
                usleep(10000);
            }
            MPI_Put(&epoch, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
            MPI_Win_complete(window);
            MPI_Wait(&has_read, MPI_STATUS_IGNORE);
        }
    }

    if (rank == 1) {
        expect("the cell after the second MPI_Win_wait", 2, found);
    }
    MPI_Win_free(&window);
}
