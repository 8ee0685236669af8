/* Keeps rank 1 away for some seconds, when the guard first asks MPI who it is. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <unistd.h>

static void be_late(int rank) {
    static int has_been;
    if (!has_been++ && rank == 1) {
        sleep(4);
    }
}

#define LATE(function, Handle)                                   \
    int function(Handle handle, int* rank) {                     \
        int (*next)(Handle, int*) = dlsym(RTLD_NEXT, #function); \
        const int code = next(handle, rank);                     \
        be_late(*rank);                                          \
        return code;                                             \
    }

LATE(PMPI_Comm_rank, MPI_Comm)
LATE(PMPI_Group_rank, MPI_Group)
