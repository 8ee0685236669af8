/*
 * A collective write of nothing leaves the count of the call before it in the status.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "new_file.h"

static void reproduce(void) {
    int found = 0;
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);

    const int values[5] = {0};
    MPI_Status status;
    MPI_Datatype none;
    MPI_Type_contiguous(0, MPI_INT, &none);
    MPI_Type_commit(&none);
    MPI_File_write_at_all(file, 0, values, 5, MPI_INT, &status);
    MPI_File_write_at_all(file, 0, values, 1, none, &status);
    MPI_Get_count(&status, MPI_INT, &found);
    MPI_File_close(&file);
    expect("the count", 0, found);
}
