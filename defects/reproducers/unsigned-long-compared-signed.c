/*
 * MPI_Accumulate with MPI_MAX on MPI_UNSIGNED_LONG takes 1 to be greater than ULONG_MAX.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include "frame.h"

#include <limits.h>

static void reproduce(void) {
    const unsigned long operand = ULONG_MAX;
    unsigned long* cell;
    MPI_Win window;
    MPI_Win_allocate_shared(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &window);
    *cell = 1;
    MPI_Win_fence(0, window);
    if (rank == 0) {
        MPI_Accumulate(&operand, 1, MPI_UNSIGNED_LONG, 1, 0, 1, MPI_UNSIGNED_LONG, MPI_MAX, window);
    }
    MPI_Win_fence(0, window);

    if (rank == 1) {
        expect("whether the maximum is ULONG_MAX", 1, *cell == operand);
    }
    MPI_Win_free(&window);
}
