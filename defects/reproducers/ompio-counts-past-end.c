/*
 * Every rank asks for 50 integers of a file that has 20, with a collective read.
 * Launch: mpiexec -n 3 ./reproducer
 */
#include "new_file.h"

static void reproduce(void) {
    int found = 0;
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);

    int values[50];
    MPI_Status status;
    MPI_File_set_size(file, 20 * sizeof(int));
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
    MPI_File_read_at_all(file, 0, values, 50, MPI_INT, &status);
    MPI_Get_count(&status, MPI_INT, &found);
    MPI_File_close(&file);
    expect("the count", 20, found);
}
