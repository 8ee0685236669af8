/*
 * A file of more than 32 MiB is preallocated, and loses what it held beyond that.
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
    MPI_File_open(MPI_COMM_WORLD, "ompio-preallocate-overwrites.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);

    const int mark = 7;
    MPI_File_write_at(file, 33 << 20, &mark, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_preallocate(file, 34 << 20);
    MPI_File_read_at(file, 33 << 20, &found, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);

    if (found != 7) {
        printf("WRONG: the mark: expected 7, found %d\n", found);
    } else {
        fputs("OK\n", stdout);
    }
    MPI_Finalize();
    return found != 7;
}
