/*
 * On a created window, MPI_Get_accumulate fetches only the first 16 KiB of an array of MPI_DOUBLE_INT.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include "frame.h"

enum { count = 4096 };

static _Alignas(16) struct {
    double value;
    int index;
} cells[count], operands[count], fetched[count];

static void reproduce(void) {
    int right = 0;
    for (int place = 0; place < count; ++place) {
        cells[place].value = 7;
    }
    MPI_Win window;
    MPI_Win_create(cells, sizeof cells, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    if (rank == 0) {
        MPI_Get_accumulate(operands, count, MPI_DOUBLE_INT, fetched, count, MPI_DOUBLE_INT, 1, 0, count,
                           MPI_DOUBLE_INT, MPI_MAXLOC, window);
    }
    MPI_Win_fence(0, window);
    while (right < count && fetched[right].value == 7) {
        ++right;
    }
    if (rank == 0) {
        expect("old values that were fetched", count, right);
    }
    MPI_Win_free(&window);
}
