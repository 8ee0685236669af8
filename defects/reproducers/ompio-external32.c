/*
 * Three longs are written in external32, through a view of every other long. Each has 4 bytes there.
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

    const long values[3] = {1, 2, 3};
    MPI_Offset size;
    MPI_Datatype spaced;
    MPI_Type_vector(3, 1, 2, MPI_LONG, &spaced);
    MPI_Type_commit(&spaced);
    MPI_File_set_view(file, 0, MPI_LONG, spaced, "external32", MPI_INFO_NULL);
    MPI_File_write(file, values, 3, MPI_LONG, MPI_STATUS_IGNORE);
    MPI_File_get_size(file, &size);
    found = (int)size;
    MPI_File_close(&file);

    if (found != 20) {
        printf("WRONG: the size: expected 20, found %d\n", found);
    } else {
        puts("OK");
    }
    MPI_Finalize();
    return found != 20;
}
