/*
 * With data sieving off, a read takes one whole tile of a view, and a collective read should begin the next.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "new_file.h"

static void reproduce(void) {
    int found = 0;
    MPI_Info hints;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "romio_ds_read", "disable");
    MPI_Info_set(hints, "romio_cb_read", "enable");
    MPI_File file = new_file(MPI_COMM_WORLD, hints);

    int values[10] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    MPI_Datatype last_three;
    MPI_Type_create_subarray(1, (int[]){5}, (int[]){3}, (int[]){2}, MPI_ORDER_C, MPI_INT, &last_three);
    MPI_Type_commit(&last_three);
    MPI_File_write(file, values, 10, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_set_view(file, 0, MPI_INT, last_three, "native", MPI_INFO_NULL);
    MPI_File_read(file, values, 3, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_all(file, &found, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    expect("the integer", 7, found);
}
