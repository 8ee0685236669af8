/*
 * A nonblocking read past the end of the file never completes.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include <mpi.h>
#include <stdio.h>

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "ompio-request-past-end-hangs.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);

    char bytes[8] = {0};
    MPI_Request request;
    MPI_File_write_at(file, 0, bytes, 4, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_iread_at(file, 0, bytes, 8, MPI_CHAR, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT: the call above has started it */
    MPI_File_close(&file);
    if (rank == 0) {
        puts("OK");
    }
    MPI_Finalize();
    return 0;
}
