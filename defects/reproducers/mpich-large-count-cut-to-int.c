/*
 * MPI_Get_c of 2^32 + 64 bytes fetches only 64 of them. It takes MPI 4, and 4 GiB of memory.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "frame.h"

#if MPI_VERSION >= 4
static void reproduce(void) {
    const MPI_Count count = (1LL << 32) + 64;
    char* held = calloc(count, 1);
    char* fetched = calloc(count, 1);
    MPI_Win window;
    held[count - 1] = 7;
    MPI_Win_create_c(held, count, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);

    MPI_Win_fence(0, window);
    MPI_Get_c(fetched, count, MPI_BYTE, 0, 0, count, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    const int found = fetched[count - 1];

    expect("the last byte", 7, found);
    MPI_Win_free(&window);
    free(held);
    free(fetched);
}
#endif
