/*
 * On a created window, MPI_Get_accumulate fetches only the first 16 KiB of an array of MPI_DOUBLE_INT.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include <mpi.h>
#include <stdio.h>

enum { count = 4096 };

static _Alignas(16) struct {
    double value;
    int index;
} cells[count], operands[count], fetched[count];

int main(void) {
    int rank, right = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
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
        printf(right < count ? "WRONG: expected 4096 old values, found %d\n" : "OK\n", right);
    }
    MPI_Win_free(&window);
    MPI_Finalize();
    return rank == 0 && right < count;
}
