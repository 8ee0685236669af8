/*
 * A nonblocking read past the end of the file never completes.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "new_file.h"

static void reproduce(void) {
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);

    char bytes[8] = {0};
    MPI_Request request;
    MPI_File_write_at(file, 0, bytes, 4, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_iread_at(file, 0, bytes, 8, MPI_CHAR, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT: the call above has started it */
    MPI_File_close(&file);
}
