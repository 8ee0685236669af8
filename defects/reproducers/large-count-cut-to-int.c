/*
 * MPI_Put_c of 2^32 + 64 bytes moves only 64 of them. It takes MPI 4, and 4 GiB of memory.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "frame.h"

#if MPI_VERSION >= 4
static void reproduce(void) {
    const MPI_Count count = (1LL << 32) + 64;
    char* memory;
    MPI_Win window;
    MPI_Win_allocate_c(count, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    char* sent = calloc(count, 1);
    sent[count - 1] = 7;
    memory[count - 1] = 0;

    MPI_Win_fence(0, window);
    MPI_Put_c(sent, count, MPI_BYTE, 0, 0, count, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    const int found = memory[count - 1];

    expect("the last byte", 7, found);
    free(sent);
    MPI_Win_free(&window);
}
#endif
