/*
 * MPI_Get_c of 2^32 + 64 bytes fetches only 64 of them. It takes MPI 4, and 4 GiB of memory.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#if MPI_VERSION >= 4
int main(void) {
    const MPI_Count count = (1LL << 32) + 64;
    char* held = calloc(count, 1);
    char* fetched = calloc(count, 1);
    MPI_Win window;
    held[count - 1] = 7;
    MPI_Init(NULL, NULL);
    MPI_Win_create_c(held, count, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);

    MPI_Win_fence(0, window);
    MPI_Get_c(fetched, count, MPI_BYTE, 0, 0, count, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    const int found = fetched[count - 1];

    if (found != 7) {
        printf("WRONG: the last byte: expected 7, found %d\n", found);
    } else {
        fputs("OK\n", stdout);
    }
    MPI_Win_free(&window);
    free(held);
    free(fetched);
    MPI_Finalize();
    return found != 7;
}
#endif
