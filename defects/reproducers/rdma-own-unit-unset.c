/*
 * A rank that is alone on its node puts into its own window with a unit that osc/rdma never set.
 * The two variables make glibc's heap start out as zeros, so that every run is the same.
 * It needs 2 hosts.
 * Launch: GLIBC_TUNABLES=glibc.malloc.tcache_count=0 MALLOC_PERTURB_=255 mpiexec -n 2 ./reproducer
 */
#include "frame.h"

static void reproduce(void) {
    int cells[8] = {0}, value = 7;
    const int unit = rank == 0 ? sizeof(int) : 1;
    MPI_Win window;
    MPI_Win_create(cells, sizeof cells, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    if (rank == 0) {
        MPI_Put(&value, 1, MPI_INT, 0, 5, 1, MPI_INT, window);
    }
    MPI_Win_fence(0, window);
    expect("cell 5", rank == 0 ? 7 : 0, cells[5]);
    MPI_Win_free(&window);
}
