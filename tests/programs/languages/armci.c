/* Two ranks count, and accumulate into a strided patch, as Global Arrays does. */
#include <armci.h>
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    ARMCI_Init();
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    struct Cells {
        long counter;
        double patch[2][4];
    } * cells[2];
    ARMCI_Malloc((void**)cells, sizeof(struct Cells));
    *cells[rank] = (struct Cells){0};
    ARMCI_Barrier();

    long ticket = 0;
    double ones[2][2] = {{1, 1}, {1, 1}};
    double scale = 0.5;
    int origin_stride = sizeof ones[0];
    int target_stride = sizeof cells[0]->patch[0];
    int counts[2] = {sizeof ones[0], 2};
    for (int turn = 0; turn < 100; ++turn) {
        ARMCI_Rmw(ARMCI_FETCH_AND_ADD_LONG, &ticket, &cells[0]->counter, 1, 0);
        ARMCI_AccS(ARMCI_ACC_DBL, &scale, ones, &origin_stride, cells[0]->patch, &target_stride, counts, 1,
                   0);
    }
    ARMCI_Barrier();
    struct Cells seen;
    ARMCI_Get(cells[0], &seen, sizeof seen, 0);
    puts(seen.counter == 200 && seen.patch[1][1] == 100 && seen.patch[0][2] == 0 ? "right" : "wrong");
    ARMCI_Barrier();
    ARMCI_Free(cells[rank]);
    ARMCI_Finalize();
    return MPI_Finalize();
}
