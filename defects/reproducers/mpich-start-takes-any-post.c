/*
 * Rank 0 accesses rank 1 and then rank 2, but rank 2 posts first. MPI_Win_start takes that post for rank 1's,
 * so the put lands before rank 1's own last store.
 * Launch: mpiexec -n 3 ./reproducer
 */
#include "frame.h"

static MPI_Group group_of(int rank) {
    MPI_Group world, group;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &rank, &group);
    return group;
}

static void reproduce(void) {
    int* cell;
    MPI_Win window;
    MPI_Win_allocate_shared(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &window);
    const int sent = 42;
    if (rank == 0) {
        MPI_Recv(NULL, 0, MPI_INT, 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int target = 1; target <= 2; ++target) {
            MPI_Win_start(group_of(target), 0, window);
            MPI_Put(&sent, 1, MPI_INT, target, 0, 1, MPI_INT, window);
            MPI_Win_complete(window);
            MPI_Send(NULL, 0, MPI_INT, target, 0, MPI_COMM_WORLD);
        }
    } else {
        /* Rank 1 is late: it gives rank 0 up to 3 s to finish its access too early. */
        for (int tries = 0, done = 0; rank == 1 && tries < 300 && !done; ++tries) {
            MPI_Iprobe(0, 0, MPI_COMM_WORLD, &done, MPI_STATUS_IGNORE);
            usleep(10000);
        }
        *cell = -1;
        MPI_Win_post(group_of(0), 0, window);
        if (rank == 2) {
            MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
        }
        MPI_Win_wait(window);
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }

    if (rank == 1) {
        expect("the cell after MPI_Win_wait", sent, *cell);
    }
    MPI_Win_free(&window);
}
