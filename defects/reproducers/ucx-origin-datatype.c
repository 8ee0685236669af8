/*
 * Under osc/ucx, MPI_Accumulate reads a contiguous origin type from the buffer's address, though its data
 * starts further on.
 * Launch: OMPI_MCA_osc=ucx OMPI_MCA_osc_ucx_tls=any OMPI_MCA_osc_ucx_devices=any mpiexec -n 2 ./reproducer
 */
#include "frame.h"

static void reproduce(void) {
    const int start = 2, operands[4] = {-1, -2, 1, 2};
    MPI_Datatype last_two;
    MPI_Type_create_indexed_block(1, 2, &start, MPI_INT, &last_two);
    MPI_Type_commit(&last_two);

    int* cells;
    MPI_Win window;
    MPI_Win_allocate(2 * sizeof *cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &window);
    cells[0] = cells[1] = 0;
    MPI_Win_fence(0, window);
    if (rank == 0) {
        MPI_Accumulate(operands, 1, last_two, 1, 0, 2, MPI_INT, MPI_SUM, window);
    }
    MPI_Win_fence(0, window);

    if (rank == 1) {
        expect("the first integer", 1, cells[0]);
        expect("the second integer", 2, cells[1]);
    }
    MPI_Win_free(&window);
    MPI_Type_free(&last_two);
}
