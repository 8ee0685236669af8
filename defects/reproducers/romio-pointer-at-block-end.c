/*
 * With data sieving off, a read takes one whole tile of a view, and a collective read should begin the next.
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
    MPI_Info hints;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "romio_ds_read", "disable");
    MPI_Info_set(hints, "romio_cb_read", "enable");
    MPI_File_open(MPI_COMM_WORLD, "romio-pointer-at-block-end.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, hints, &file);

    int values[10] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    MPI_Datatype last_three;
    MPI_Type_create_subarray(1, (int[]){5}, (int[]){3}, (int[]){2}, MPI_ORDER_C, MPI_INT, &last_three);
    MPI_Type_commit(&last_three);
    MPI_File_write(file, values, 10, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_set_view(file, 0, MPI_INT, last_three, "native", MPI_INFO_NULL);
    MPI_File_read(file, values, 3, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_all(file, &found, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);

    if (found != 7) {
        printf("WRONG: the integer: expected 7, found %d\n", found);
    } else {
        fputs("OK\n", stdout);
    }
    MPI_Finalize();
    return found != 7;
}
