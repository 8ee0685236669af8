/*
 * After a lock with MPI_MODE_NOCHECK the next lock is never released, so the third waits for ever.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include "frame.h"

static void reproduce(void) {
    int* base;
    MPI_Win window;
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);

    for (int round = 0; rank == 0 && round < 3; ++round) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, round == 0 ? MPI_MODE_NOCHECK : 0, window);
        MPI_Win_unlock(1, window);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_free(&window);
}
