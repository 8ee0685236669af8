/*
 * An integer is written in external32 with a nonblocking call, and read with a blocking one.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "new_file.h"

static void reproduce(void) {
    int found = 0;
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);

    const int value = 7;
    MPI_Request request;
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "external32", MPI_INFO_NULL);
    MPI_File_iwrite_at(file, 0, &value, 1, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, 0, &found, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    expect("the integer", 7, found);
}
