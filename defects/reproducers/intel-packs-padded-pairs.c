/*
 * MPI_Get_accumulate of two MPI_DOUBLE_INT into a created window reduces the second one wrongly.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include <mpi.h>
#include <stdio.h>

struct pair {
    double value;
    int index;
};

int main(void) {
    int rank, wrong = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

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
        wrong = cells[1].value != operands[1].value || cells[1].index != operands[1].index;
        if (wrong) {
            printf("WRONG: the second pair: expected (8, 80), found (%g, %d)\n", cells[1].value,
                   cells[1].index);
        } else {
            puts("OK");
        }
        fflush(stdout);
    }
    MPI_Win_free(&window);
    MPI_Finalize();
    return wrong;
}
