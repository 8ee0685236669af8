/*
 * In one collective read, rank 0 asks for 50 integers, and the others for 4 among them.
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
    MPI_File_open(MPI_COMM_WORLD, "ompio-overlapping-reads.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);

    int values[50];
    for (int place = 0; place < 50; ++place) {
        values[place] = 1000 + place;
    }
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_write_at(file, 0, values, rank == 0 ? 50 : 0, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
    const int count = rank == 0 ? 50 : 4;
    MPI_File_read_at_all(file, rank, values, count, MPI_INT, MPI_STATUS_IGNORE);
    for (int place = 0; place < count; ++place) {
        found += values[place] != 1000 + rank + place;
    }
    MPI_File_close(&file);

    if (found != 0) {
        printf("WRONG: wrong integers: expected 0, found %d\n", found);
    } else {
        fputs("OK\n", stdout);
    }
    MPI_Finalize();
    return found != 0;
}
