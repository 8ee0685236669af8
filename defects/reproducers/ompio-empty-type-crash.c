/*
 * A nonblocking write of one element of an empty datatype divides by zero.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "new_file.h"

static void reproduce(void) {
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);

    MPI_Datatype empty;
    MPI_Request request;
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    MPI_File_iwrite_at(file, 0, &rank, 1, empty, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT: the call above has started it */
    MPI_Type_free(&empty);
    MPI_File_close(&file);
}
