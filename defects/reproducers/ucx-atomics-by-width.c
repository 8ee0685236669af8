/*
 * Under osc/ucx, MPI_Fetch_and_op with MPI_SUM adds the bits of a complex number as if they were one integer.
 * Launch: OMPI_MCA_osc=ucx OMPI_MCA_osc_ucx_tls=any OMPI_MCA_osc_ucx_devices=any mpiexec -n 2 ./reproducer
 */
#include "frame.h"

#include <complex.h>

static void reproduce(void) {
    const float complex operand = 2 + 2 * I;
    float complex fetched;
    float complex* cell;
    MPI_Win window;
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &window);
    *cell = 1 + I;
    MPI_Win_fence(0, window);
    if (rank == 0) {
        MPI_Fetch_and_op(&operand, &fetched, MPI_C_FLOAT_COMPLEX, 1, 0, MPI_SUM, window);
    }
    MPI_Win_fence(0, window);

    if (rank == 1) {
        expect("whether the sum is 3+3i", 1, *cell == 3 + 3 * I);
    }
    MPI_Win_free(&window);
}
