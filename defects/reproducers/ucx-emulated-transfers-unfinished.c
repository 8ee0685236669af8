/*
 * Without a fabric, osc/ucx lets MPI_Get_accumulate with MPI_REPLACE fetch the values that it has itself just
 * written. It is a race in UCX's queues that a program cannot force, so the ranks take turns to be late, for
 * up to 200 rounds.
 * Launch: OMPI_MCA_osc=ucx OMPI_MCA_osc_ucx_tls=any OMPI_MCA_osc_ucx_devices=any mpiexec -n 2 ./reproducer
 */
#include "frame.h"

enum { COUNT = 1 << 19 };

static void reproduce(void) {
    static int operands[COUNT], fetched[COUNT];
    static _Alignas(64) int cells[COUNT];
    MPI_Win window;
    MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    int stale = 0;
    for (int round = 1; round <= 200 && stale == 0; ++round) {
        for (int i = 0; i < COUNT; ++i) {
            cells[i] = round;
            operands[i] = -round;
        }
        MPI_Win_fence(0, window);
        if (rank == 0) {
            MPI_Get_accumulate(operands, COUNT, MPI_INT, fetched, COUNT, MPI_INT, 1, 0, COUNT, MPI_INT,
                               MPI_REPLACE, window);
        }
        if (rank == round % 2) {
            usleep(5000);
        }
        MPI_Win_fence(0, window);
        for (int i = 0; rank == 0 && i < COUNT; ++i) {
            stale += fetched[i] != round;
        }
        MPI_Bcast(&stale, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }

    if (rank == 0) {
        expect("fetched cells without the old value", 0, stale);
    }
    MPI_Win_free(&window);
}
