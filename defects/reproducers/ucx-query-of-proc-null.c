/*
 * Under osc/ucx, MPI_Win_shared_query of MPI_PROC_NULL gives a displacement unit that no rank has. It takes
 * ranks whose units differ.
 * Launch: OMPI_MCA_osc=ucx OMPI_MCA_osc_ucx_tls=any OMPI_MCA_osc_ucx_devices=any mpiexec -n 2 ./reproducer
 */
#include "frame.h"

static void reproduce(void) {
    char* base;
    MPI_Win window;
    MPI_Win_allocate_shared(120, rank == 0 ? 3 : 5, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    MPI_Aint bytes;
    int unit;
    MPI_Win_shared_query(window, MPI_PROC_NULL, &bytes, &unit, &base);

    if (rank == 0) {
        expect("the unit of the first part", 3, unit);
    }
    MPI_Win_free(&window);
}
