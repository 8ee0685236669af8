/*
 * MPI_File_sync fails while another file has a request.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "new_file.h"

static void reproduce(void) {
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);

    MPI_File other;
    MPI_File_open(MPI_COMM_WORLD, "ompio-sync-refused-other.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &other);
    MPI_Request request;
    MPI_File_iwrite_at(other, 0, &rank, 1, MPI_INT, &request);
    MPI_File_sync(file);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT: the call above has started it */
    MPI_File_close(&other);
    MPI_File_close(&file);
}
