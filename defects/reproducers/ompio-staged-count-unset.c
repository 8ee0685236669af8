/*
 * Four ints are written in external32 by a nonblocking call, several times over.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "new_file.h"

static void reproduce(void) {
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "external32", MPI_INFO_NULL);

    const int values[4] = {1, 2, 3, 4};
    int found = 4;
    for (int round = 0; round < 8 && found == 4; ++round) {
        MPI_Request request;
        MPI_Status status;
        MPI_File_iwrite_at(file, 0, values, 4, MPI_INT, &request);
        MPI_Wait(&request, &status); /* NOLINT: MPI_File_iwrite_at has started it */
        MPI_Get_count(&status, MPI_INT, &found);
    }
    MPI_File_close(&file);
    expect("the count", 4, found);
}
