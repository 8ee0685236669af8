/*
 * Four ranks lie on three nodes, and each gets the last one's number from its window.
 * It needs 3 hosts.
 * Launch: mpiexec -n 4 ./reproducer
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* These let osc/rdma work over TCP. On InfiniBand it needs none. */
static char* const settings[] = {"OMPI_MCA_osc=rdma",
                                 "OMPI_MCA_pml=ob1",
                                 "OMPI_MCA_btl=^tcp,uct,usnic,openib",
                                 "OMPI_MCA_btl_ofi_mode=2",
                                 "OMPI_MCA_btl_ofi_progress_mode=manual",
                                 "FI_SOCKETS_PE_WAITTIME=0",
                                 "OMPI_MCA_opal_common_ofi_provider_include=sockets"};

int main(void) {
    int rank, found = -1, *cell;
    MPI_Win window;
    for (size_t place = 0; place < sizeof settings / sizeof *settings; ++place) {
        putenv(settings[place]);
    }
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(64, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &window);
    *cell = rank;
    MPI_Win_fence(0, window);
    MPI_Get(&found, 1, MPI_INT, 3, 0, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);

    if (found != 3) {
        printf("WRONG: rank %d, the target's number: expected 3, found %d\n", rank, found);
    } else {
        fputs("OK\n", stdout);
    }
    MPI_Finalize();
    return found != 3;
}
