/*
 * MPI_Wait never returns for a nonblocking write that the storage refuses.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "new_file.h"
#include "size_limit.h"

static void reproduce(void) {
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    if (rank == 0) {
        limit_file_size(1 << 20);
    }

    MPI_Request request;
    if (MPI_File_iwrite_at(file, 2 << 20, &rank, 1, MPI_INT, &request) == MPI_SUCCESS) {
        MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT: the call above has started it */
    }
    MPI_File_close(&file);
}
