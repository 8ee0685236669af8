/*
 * MPI_File_set_view refuses the data representation "internal", which the standard defines.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "new_file.h"

static void reproduce(void) {
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);

    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "internal", MPI_INFO_NULL);
    MPI_File_close(&file);
}
