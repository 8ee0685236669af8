/*
 * Under MPI_Win_lock, osc/rdma's MPI_Win_flush_all returns before a get is complete.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include "frame.h"

static void reproduce(void) {
    _Alignas(16) int cell = 7;
    MPI_Win window;
    MPI_Win_create(&cell, sizeof cell, sizeof cell, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        int fetched = 0;
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window);
        MPI_Get(&fetched, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
        MPI_Win_flush_all(window);
        expect("the result after the flush", 7, fetched);
        MPI_Win_unlock(1, window);
    }
    MPI_Win_free(&window);
}
