/*
 * Every rank asks for 50 integers of a file that has 20, with a collective read.
 * Launch: mpiexec -n 3 ./reproducer
 */
#include <mpi.h>
#include <stdio.h>

int main(void) {
    int rank, found = 0;
    MPI_File file;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "ompio-counts-past-end.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);

    int values[50];
    MPI_Status status;
    MPI_File_set_size(file, 20 * sizeof(int));
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
    MPI_File_read_at_all(file, 0, values, 50, MPI_INT, &status);
    MPI_Get_count(&status, MPI_INT, &found);
    MPI_File_close(&file);

    if (found != 20) {
        printf("WRONG: the count: expected 20, found %d\n", found);
    } else {
        fputs("OK\n", stdout);
    }
    MPI_Finalize();
    return found != 20;
}
