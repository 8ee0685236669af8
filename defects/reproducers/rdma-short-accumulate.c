/*
 * Under osc/rdma, MPI_Accumulate with MPI_MAX on one MPI_UNSIGNED takes 1 to be greater than UINT_MAX.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include "frame.h"

#include <limits.h>

static void reproduce(void) {
    const unsigned operand = UINT_MAX;
    static _Alignas(64) unsigned cells[1];
    MPI_Win window;
    MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    cells[0] = 1;
    MPI_Win_fence(0, window);
    if (rank == 0) {
        MPI_Accumulate(&operand, 1, MPI_UNSIGNED, 1, 0, 1, MPI_UNSIGNED, MPI_MAX, window);
    }
    MPI_Win_fence(0, window);

    if (rank == 1) {
        expect("MPI_MAX on MPI_UNSIGNED", operand, cells[0]);
    }
    MPI_Win_free(&window);
}
