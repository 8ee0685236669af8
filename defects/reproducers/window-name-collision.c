/*
 * Two disjoint pairs of ranks make a window each, and both get the same memory. The program's own unlink
 * forces the race: it keeps a window's file until the other pair has opened its own.
 * Launch: mpiexec -n 4 ./reproducer
 */
#include "frame.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>

static atomic_int* arrived; /* in memory that all ranks share */

int unlink(const char* name) {
    if (arrived != NULL && strstr(name, "/osc_rdma.") != NULL) {
        ++*arrived;
        for (int tries = 0; tries < 500 && *arrived < 2; ++tries) {
            usleep(10000);
        }
    }
    return unlinkat(AT_FDCWD, name, 0);
}

static void reproduce(void) {
    MPI_Win board, window;
    MPI_Aint bytes;
    int unit, *cell;
    MPI_Win_allocate_shared(sizeof(atomic_int), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &arrived, &board);
    MPI_Win_shared_query(board, 0, &bytes, &unit, &arrived);
    *arrived = 0;
    MPI_Barrier(MPI_COMM_WORLD);

    MPI_Comm pair;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, 0, &pair);
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, pair, &cell, &window);
    for (int turn = 0; turn < 2; ++turn) {
        if (rank / 2 == turn) {
            *cell = 100 + rank;
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }

    if (rank == 0) {
        expect("its own window", 100, *cell);
    }
    MPI_Win_free(&window);
    MPI_Win_free(&board);
}
