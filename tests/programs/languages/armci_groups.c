/* Each rank keeps a counter under a mutex, in a process group of its own, as Global Arrays does for
 * replicated work. ARMCI-MPI makes its mutexes with MPI_Win_create. */
#include <armci.h>
#include <armcix.h>
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    ARMCI_Init();
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    ARMCI_Group world;
    ARMCI_Group alone;
    ARMCI_Group_get_world(&world);
    ARMCIX_Group_split(&world, rank, 0, &alone);
    long* counter[1];
    ARMCI_Malloc_group((void**)counter, sizeof(long), &alone);
    *counter[0] = 0;
    armcix_mutex_hdl_t mutexes = ARMCIX_Create_mutexes_hdl(1, &alone);
    long ticket = -1;
    for (int turn = 0; turn < 10; ++turn) {
        ARMCIX_Lock_hdl(mutexes, 0, rank);
        ARMCI_Rmw(ARMCI_FETCH_AND_ADD_LONG, &ticket, counter[0], 1, rank);
        ARMCIX_Unlock_hdl(mutexes, 0, rank);
    }
    puts(ticket == 9 ? "right" : "wrong");
    ARMCIX_Destroy_mutexes_hdl(mutexes);
    ARMCI_Free_group(counter[0], &alone);
    ARMCI_Group_free(&alone);
    ARMCI_Finalize();
    return MPI_Finalize();
}
