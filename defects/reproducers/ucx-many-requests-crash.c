/*
 * osc/ucx crashes with some hundreds of MPI_Rget calls outstanding.
 * Launch: OMPI_MCA_osc=ucx OMPI_MCA_osc_ucx_tls=any OMPI_MCA_osc_ucx_devices=any mpiexec -n 2 ./reproducer
 */
#include "frame.h"

static void reproduce(void) {
    enum { COUNT = 1000 };
    int* base;
    MPI_Win window;
    MPI_Win_allocate(COUNT * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);

    static int values[COUNT];
    static MPI_Request requests[COUNT];
    static MPI_Status statuses[COUNT];
    MPI_Win_lock_all(0, window);
    for (int index = 0; index < COUNT; ++index) {
        MPI_Rget(&values[index], 1, MPI_INT, 1 - rank, index, 1, MPI_INT, window, &requests[index]);
    }
    MPI_Waitall(COUNT, requests, statuses); /* NOLINT: MPI_Rget has started them */
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}
