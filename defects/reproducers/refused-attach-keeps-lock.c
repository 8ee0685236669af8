/*
 * Once MPI_Win_attach has refused a region, the next MPI_Win_detach hangs.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include "frame.h"

static void reproduce(void) {
    MPI_Win window;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);

    static char regions[100][16384];
    int attached = 0;
    while (attached < 100 && MPI_Win_attach(window, regions[attached], 8) == MPI_SUCCESS) {
        ++attached;
    }
    while (attached > 0) {
        MPI_Win_detach(window, regions[--attached]);
    }
    MPI_Win_free(&window);
}
