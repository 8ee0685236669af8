/*
 * MPI_Get_accumulate of two MPI_DOUBLE_INT into a created window reduces the second one wrongly.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include "frame.h"

struct pair {
    double value;
    int index;
};

static void reproduce(void) {
    const struct pair operands[2] = {{7, 70}, {8, 80}};
    struct pair cells[2] = {{1, 10}, {2, 20}}, fetched[2];
    MPI_Win window;
    MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    if (rank == 0) {
        MPI_Get_accumulate(operands, 2, MPI_DOUBLE_INT, fetched, 2, MPI_DOUBLE_INT, 1, 0, 2, MPI_DOUBLE_INT,
                           MPI_MAXLOC, window);
    }
    MPI_Win_fence(0, window);

    if (rank == 1) {
        expect("the second pair's value", 8, (long long)cells[1].value);
        expect("the second pair's index", 80, cells[1].index);
    }
    MPI_Win_free(&window);
}
