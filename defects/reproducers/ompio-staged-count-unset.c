/*
 * Four ints are written in external32 by a nonblocking call, several times over.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include <mpi.h>
#include <stdio.h>

int main(void) {
    MPI_File file;
    MPI_Init(NULL, NULL);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "ompio-staged-count-unset.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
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

    if (found != 4) {
        printf("WRONG: the count: expected 4, found %d\n", found);
    } else {
        fputs("OK\n", stdout);
    }
    MPI_Finalize();
    return found != 4;
}
