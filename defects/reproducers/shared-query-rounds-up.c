/*
 * With alloc_shared_noncontig, MPI_Win_shared_query gives a size that is rounded up to a page.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include "frame.h"

static void reproduce(void) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "alloc_shared_noncontig", "true");
    char* base;
    MPI_Win window;
    MPI_Win_allocate_shared(12, 1, info, MPI_COMM_WORLD, &base, &window);
    MPI_Aint bytes;
    int unit;
    MPI_Win_shared_query(window, 1, &bytes, &unit, &base);

    if (rank == 0) {
        expect("the size of a part", 12, bytes);
    }
    MPI_Win_free(&window);
    MPI_Info_free(&info);
}
