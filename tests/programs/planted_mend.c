/* Stands for a harmful mend: it acts only in a process that has the guard, as PLANTED_MEND says. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static int planted(const char* name) {
    const char* const preloads = getenv("LD_PRELOAD");
    const char* const chosen = getenv("PLANTED_MEND");
    return preloads != NULL && strstr(preloads, "librmaguard.so") != NULL && chosen != NULL &&
           strcmp(chosen, name) == 0;
}

/* Rank 0 has posted the receives, but answers only while it is in MPI. */
static void shake_hands(void) {
    int own = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &own);
    if (own == 1) {
        PMPI_Ssend(NULL, 0, MPI_BYTE, 0, 99, MPI_COMM_WORLD);
    }
}

int MPI_Init_thread(int* count, char*** arguments, int wanted, int* level) {
    const int code = PMPI_Init_thread(count, arguments, wanted, level);
    int own = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &own);
    for (int left = own == 0 && planted("get-waits") ? 100000 : 0; left > 0; --left) {
        MPI_Request request = MPI_REQUEST_NULL;
        PMPI_Irecv(NULL, 0, MPI_BYTE, 1, 99, MPI_COMM_WORLD, &request);
        PMPI_Request_free(&request); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    }
    return code;
}

int MPI_Get(void* origin, int count, MPI_Datatype type, int rank, MPI_Aint place, int target_count,
            MPI_Datatype target_type, MPI_Win window) {
    if (planted("get-waits")) {
        shake_hands();
    } else if (planted("get-fails") && count == 3) {
        return MPI_ERR_INTERN;
    } else if (planted("get-stops-short") && count == 3 && target_count == 3) {
        target_count = count = 2;
    }
    return PMPI_Get(origin, count, type, rank, place, target_count, target_type, window);
}
