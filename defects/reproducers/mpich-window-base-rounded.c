/*
 * A put into a window whose base is not a multiple of 16 lands before the window.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include "frame.h"

static void reproduce(void) {
    static _Alignas(64) int memory[8];
    const int sent = 42;
    MPI_Win window;
    MPI_Win_create(&memory[1], 4 * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    if (rank == 0) {
        MPI_Put(&sent, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
    }
    MPI_Win_fence(0, window);

    if (rank == 1) {
        expect("the integer before the base", 0, memory[0]);
        expect("the integer at the base", sent, memory[1]);
    }
    MPI_Win_free(&window);
}
