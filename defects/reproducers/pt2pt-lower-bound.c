/*
 * Under osc/pt2pt, MPI_Accumulate shifts its data by the target type's lower bound, which should move no
 * data.
 * Launch: OMPI_MCA_osc=pt2pt mpiexec -n 2 ./reproducer
 */
#include "frame.h"

static void reproduce(void) {
    MPI_Datatype two, moved;
    MPI_Type_contiguous(2, MPI_INT, &two);
    MPI_Type_create_resized(two, -(MPI_Aint)sizeof(int), 2 * sizeof(int), &moved);
    MPI_Type_commit(&moved);

    const int operands[2] = {1, 2};
    static _Alignas(64) int cells[4];
    MPI_Win window;
    MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    if (rank == 0) {
        MPI_Accumulate(operands, 2, MPI_INT, 1, 1, 1, moved, MPI_SUM, window);
    }
    MPI_Win_fence(0, window);

    if (rank == 1) {
        for (int place = 0; place < 3; ++place) {
            expect("an integer of the window", place, cells[place]);
        }
    }
    MPI_Win_free(&window);
    MPI_Type_free(&moved);
    MPI_Type_free(&two);
}
