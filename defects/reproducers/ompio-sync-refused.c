/*
 * MPI_File_sync fails while another file has a request.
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
    MPI_File_open(MPI_COMM_WORLD, "ompio-sync-refused.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);

    MPI_File other;
    MPI_File_open(MPI_COMM_WORLD, "ompio-sync-refused-other.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &other);
    MPI_Request request;
    MPI_File_iwrite_at(other, 0, &rank, 1, MPI_INT, &request);
    MPI_File_sync(file);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT: the call above has started it */
    MPI_File_close(&other);
    MPI_File_close(&file);
    if (rank == 0) {
        puts("OK");
    }
    MPI_Finalize();
    return 0;
}
