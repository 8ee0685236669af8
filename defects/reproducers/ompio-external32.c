/*
 * The fifth long of a file is written in external32, where each has 4 bytes.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include <mpi.h>
#include <stdio.h>

int main(void) {
    int rank, found = 0;
    MPI_File file;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "ompio-external32.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);

    const long value = 7;
    MPI_Offset size;
    MPI_File_set_view(file, 0, MPI_LONG, MPI_LONG, "external32", MPI_INFO_NULL);
    MPI_File_write_at(file, 4, &value, 1, MPI_LONG, MPI_STATUS_IGNORE);
    MPI_File_get_size(file, &size);
    found = (int)size;
    MPI_File_close(&file);

    if (found != 20) {
        printf("WRONG: the size: expected 20, found %d\n", found);
    } else {
        fputs("OK\n", stdout);
    }
    MPI_Finalize();
    return found != 20;
}
