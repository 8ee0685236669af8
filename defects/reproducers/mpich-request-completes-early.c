/*
 * MPI_Wait on an MPI_Rget of a noncontiguous datatype returns before the data has arrived.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include "frame.h"

static void reproduce(void) {
    MPI_Datatype every_other;
    MPI_Type_vector(2, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    static _Alignas(64) int cells[4];
    MPI_Win window;
    MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_lock_all(0, window);
    cells[0] = 1;
    cells[2] = 2;
    MPI_Win_sync(window);
    MPI_Barrier(MPI_COMM_WORLD);

    if (rank == 0) {
        static int fetched[3];
        MPI_Request request;
        MPI_Rget(fetched, 1, every_other, 1, 0, 1, every_other, window, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        expect("the first integer after MPI_Wait", 1, fetched[0]);
        expect("the second integer after MPI_Wait", 2, fetched[2]);
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    MPI_Type_free(&every_other);
}
