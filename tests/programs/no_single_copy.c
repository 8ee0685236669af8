/* Uses a created window and a long message where ranks may not read each other's memory, as under a strict
 * kernel.yama.ptrace_scope. That setting is the whole machine's, so a filter gives the same EPERM here.
 *
 * With an argument, the filter kills a process that tries, and the job only starts and ends. */
#include <mpi.h>
#include <stdio.h>

#include "call_filter.h"

enum { cells = 1 << 17 };
static _Alignas(16) long own[cells], fetched[cells], received[cells];

int main(int argc, char** argv) {
    if (filter_single_copy(argc > 1 ? SECCOMP_RET_KILL_PROCESS : refuse)) {
        perror("seccomp");
        return 1;
    }
    MPI_Init(&argc, &argv);
    if (argc > 1) {
        puts("rank 0: started");
        return MPI_Finalize();
    }
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const int peer = 1 - rank;
    for (long cell = 0; cell < cells; ++cell) {
        own[cell] = 2 * cell + rank;
    }
    MPI_Win window;
    MPI_Win_create(own, sizeof own, sizeof *own, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Get(fetched, cells, MPI_LONG, peer, 0, cells, MPI_LONG, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    MPI_Sendrecv(own, cells, MPI_LONG, peer, 0, received, cells, MPI_LONG, peer, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    long wrong = 0;
    for (long cell = 0; cell < cells; ++cell) {
        wrong += fetched[cell] != 2 * cell + peer || received[cell] != 2 * cell + peer;
    }
    printf("%ld wrong\n", wrong);
    return MPI_Finalize();
}
