/*
 * Under osc/rdma, MPI_Accumulate with MPI_MAXLOC on MPI_SHORT_INT, a pair with padding, leaves a wrong index.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include "frame.h"

struct pair {
    short value;
    int index;
};

static void reproduce(void) {
    const struct pair operand = {2, 0x22222222};
    static _Alignas(64) struct pair cells[1];
    MPI_Win window;
    MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    cells[0] = (struct pair){1, 0x11111111};
    MPI_Win_fence(0, window);
    if (rank == 0) {
        MPI_Accumulate(&operand, 1, MPI_SHORT_INT, 1, 0, 1, MPI_SHORT_INT, MPI_MAXLOC, window);
    }
    MPI_Win_fence(0, window);

    if (rank == 1) {
        expect("the value", operand.value, cells->value);
        expect("the index", operand.index, cells->index);
    }
    MPI_Win_free(&window);
}
