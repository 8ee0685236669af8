/* An application as users write it, with no harness: pairs of ranks make windows of their own, round after
 * round. It prints how many windows held another rank's data, and how many could not be made. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int me = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    MPI_Comm pair;
    MPI_Comm_split(MPI_COMM_WORLD, me / 2, 0, &pair);
    MPI_Comm_set_errhandler(pair, MPI_ERRORS_RETURN);

    const long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 200;
    enum { FOREIGN, REFUSED };
    int mine[2] = {0, 0};
    for (int stamp = me; stamp < rounds * 64; stamp += 64) {
        volatile int* cell = NULL;
        MPI_Win window = MPI_WIN_NULL;
        MPI_Barrier(MPI_COMM_WORLD);
        if (MPI_Win_allocate(4096, 1, MPI_INFO_NULL, pair, (void*)&cell, &window) == MPI_SUCCESS) {
            *cell = stamp;
            MPI_Barrier(MPI_COMM_WORLD);
            mine[FOREIGN] += *cell != stamp;
            MPI_Win_free(&window);
        } else {
            MPI_Barrier(MPI_COMM_WORLD);
            ++mine[REFUSED];
        }
    }
    int all[2];
    MPI_Reduce(mine, all, 2, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (me == 0) {
        printf("%d foreign, %d refused\n", all[FOREIGN], all[REFUSED]);
    }
    return MPI_Finalize();
}
