/*
 * The view has three blocks of 1 GiB with gaps. The program writes one double into the last.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "new_file.h"

static void reproduce(void) {
    const int block = 1 << 27;
    const MPI_Offset expected = 8 * (4LL * block + 2);
    const double value = 1;
    MPI_Offset found = 0;
    MPI_Datatype blocks;
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);
    MPI_Type_vector(3, block, 2 * block, MPI_DOUBLE, &blocks);
    MPI_Type_commit(&blocks);
    MPI_File_set_view(file, 0, MPI_DOUBLE, blocks, "native", MPI_INFO_NULL);
    MPI_File_write_at(file, 2LL * block + 1, &value, 1, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_get_size(file, &found);
    MPI_File_close(&file);
    MPI_Type_free(&blocks);
    expect("the file's size", expected, found);
}
