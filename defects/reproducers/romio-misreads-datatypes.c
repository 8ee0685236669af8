/*
 * A view lists three planes with MPI_Type_indexed. Of each it takes the first two of four columns.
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
    MPI_File_open(MPI_COMM_WORLD, "romio-misreads-datatypes.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);

    int values[24] = {0};
    MPI_Datatype part, planes;
    MPI_Type_create_subarray(2, (int[]){2, 4}, (int[]){2, 2}, (int[]){0, 0}, MPI_ORDER_C, MPI_INT, &part);
    MPI_Type_indexed(3, (int[]){1, 1, 1}, (int[]){0, 1, 2}, part, &planes);
    MPI_Type_commit(&planes);
    MPI_File_write_at(file, 0, values, 24, MPI_INT, MPI_STATUS_IGNORE);
    for (int place = 0; place < 12; ++place) {
        values[place] = 1 + place / 2 * 4 + place % 2;
    }
    MPI_File_set_view(file, 0, MPI_INT, planes, "native", MPI_INFO_NULL);
    MPI_File_write_all(file, values, 12, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_read(file, values, 24, MPI_INT, MPI_STATUS_IGNORE);
    for (int place = 0; place < 24; ++place) {
        found += values[place] != (place % 4 < 2 ? 1 + place : 0);
    }
    MPI_File_close(&file);

    if (found != 0) {
        printf("WRONG: wrong integers in the file: expected 0, found %d\n", found);
    } else {
        fputs("OK\n", stdout);
    }
    MPI_Finalize();
    return found != 0;
}
