/*
 * Under an exclusive lock, osc/ucx's MPI_Accumulate overtakes an earlier MPI_Fetch_and_op.
 * Launch: OMPI_MCA_osc=ucx OMPI_MCA_osc_ucx_tls=any OMPI_MCA_osc_ucx_devices=any mpiexec -n 2 ./reproducer
 */
#include "frame.h"

static void reproduce(void) {
    static _Alignas(16) int cell = 0;
    MPI_Win window;
    MPI_Win_create(&cell, sizeof cell, sizeof cell, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    for (int last = 0; last < 200; last += 2) {
        if (rank != 0) {
            MPI_Barrier(MPI_COMM_WORLD);
            usleep(2000); /* A busy target makes the fetch wait. */
            continue;
        }
        const int first = last + 1, second = last + 2;
        int fetched = -1;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
        MPI_Barrier(MPI_COMM_WORLD);
        usleep(300);
        MPI_Fetch_and_op(&first, &fetched, MPI_INT, 1, 0, MPI_REPLACE, window);
        MPI_Accumulate(&second, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_REPLACE, window);
        MPI_Win_unlock(1, window);
        expect("the fetched value", last, fetched);
    }
    MPI_Win_free(&window);
}
