/*
 * Under osc/pt2pt, an MPI_Get_accumulate of over 8 KiB ignores the target type. This one has the second half
 * of the window before the first. With gaps in the type, the target would overwrite its heap too.
 * Launch: OMPI_MCA_osc=pt2pt mpiexec -n 2 ./reproducer
 */
#include "frame.h"

static void reproduce(void) {
    enum { half = 1500, count = 2 * half };
    static int cells[count], zeros[count], fetched[count];
    for (int place = 0; place < count; ++place) {
        cells[place] = place;
    }
    MPI_Datatype halves;
    MPI_Type_create_indexed_block(2, half, (int[]){half, 0}, MPI_INT, &halves);
    MPI_Type_commit(&halves);

    MPI_Win window;
    MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    if (rank == 0) {
        MPI_Get_accumulate(zeros, count, MPI_INT, fetched, count, MPI_INT, 1, 0, 1, halves, MPI_SUM, window);
    }
    MPI_Win_fence(0, window);

    if (rank == 0) {
        expect("the first integer that was fetched", half, fetched[0]);
    }
    MPI_Win_free(&window);
    MPI_Type_free(&halves);
}
