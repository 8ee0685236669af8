/*
 * On a window in shared memory, MPI_Fetch_and_op fetches only half of the index of an MPI_SHORT_INT.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include "frame.h"

struct pair {
    short value;
    int index;
};

static void reproduce(void) {
    const struct pair before = {1, 0x11111111}, operand = {2, 0x22222222};
    struct pair fetched = {0, 0};
    struct pair* cell;
    MPI_Win window;
    MPI_Win_allocate_shared(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &window);
    *cell = before;
    MPI_Win_fence(0, window);
    if (rank == 0) {
        MPI_Fetch_and_op(&operand, &fetched, MPI_SHORT_INT, 1, 0, MPI_MAXLOC, window);
    }
    MPI_Win_fence(0, window);

    if (rank == 0) {
        expect("the fetched value", before.value, fetched.value);
        expect("the fetched index", before.index, fetched.index);
    }
    MPI_Win_free(&window);
}
