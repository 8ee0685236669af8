/*
 * The view is a block of 3 GiB. The program asks where its last double lies, and writes nothing.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "new_file.h"

static void reproduce(void) {
    const int doubles = 3 << 27;
    const MPI_Offset expected = 8 * (doubles - 1LL);
    MPI_Offset found = 0;
    MPI_Datatype block;
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);
    MPI_Type_vector(3, doubles / 3, doubles / 3, MPI_DOUBLE, &block);
    MPI_Type_commit(&block);
    MPI_File_set_view(file, 0, MPI_DOUBLE, block, "native", MPI_INFO_NULL);
    MPI_File_get_byte_offset(file, doubles - 1, &found);
    MPI_File_close(&file);
    MPI_Type_free(&block);
    expect("the byte offset", expected, found);
}
