/*
 * MPI_Accumulate with MPI_MAX on MPI_OFFSET takes -1 to be greater than 1.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include "frame.h"

static void reproduce(void) {
    const MPI_Offset operand = -1;
    MPI_Offset* cell;
    MPI_Win window;
    MPI_Win_allocate_shared(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &window);
    *cell = 1;
    MPI_Win_fence(0, window);
    if (rank == 0) {
        MPI_Accumulate(&operand, 1, MPI_OFFSET, 1, 0, 1, MPI_OFFSET, MPI_MAX, window);
    }
    MPI_Win_fence(0, window);

    if (rank == 1) {
        expect("MPI_MAX on MPI_OFFSET", 1, *cell);
    }
    MPI_Win_free(&window);
}
