/*
 * A put across two adjacent regions of a dynamic window fails with MPI_ERR_RMA_RANGE.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include "frame.h"

static void reproduce(void) {
    MPI_Win window;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);

    enum { HALF = 16384 };
    static char memory[2 * HALF], sent[2 * HALF];
    MPI_Aint own, starts[2];
    MPI_Win_attach(window, memory, HALF);
    MPI_Win_attach(window, memory + HALF, HALF);
    MPI_Get_address(memory, &own);
    MPI_Allgather(&own, 1, MPI_AINT, starts, 1, MPI_AINT, MPI_COMM_WORLD);

    MPI_Win_fence(0, window);
    MPI_Put(sent, 2 * HALF, MPI_CHAR, 1 - rank, starts[1 - rank], 2 * HALF, MPI_CHAR, window);
    MPI_Win_fence(0, window);
    MPI_Win_detach(window, memory);
    MPI_Win_detach(window, memory + HALF);
    MPI_Win_free(&window);
}
