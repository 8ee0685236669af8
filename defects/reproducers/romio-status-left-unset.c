/*
 * A collective write of nothing leaves the count of the call before it in the status.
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
    MPI_File_open(MPI_COMM_WORLD, "romio-status-left-unset.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);

    const int values[5] = {0};
    MPI_Status status;
    MPI_Datatype none;
    MPI_Type_contiguous(0, MPI_INT, &none);
    MPI_Type_commit(&none);
    MPI_File_write_at_all(file, 0, values, 5, MPI_INT, &status);
    MPI_File_write_at_all(file, 0, values, 1, none, &status);
    MPI_Get_count(&status, MPI_INT, &found);
    MPI_File_close(&file);

    if (found != 0) {
        printf("WRONG: the count: expected 0, found %d\n", found);
    } else {
        fputs("OK\n", stdout);
    }
    MPI_Finalize();
    return found != 0;
}
