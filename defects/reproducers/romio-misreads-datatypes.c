/*
 * A view lists three planes with MPI_Type_indexed. Of each it takes the first two of four columns.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "new_file.h"

static void reproduce(void) {
    int found = 0;
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);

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
    expect("wrong integers in the file", 0, found);
}
