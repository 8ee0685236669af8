/*
 * A view begins after the end of the file, so its offset 0 is the end. A seek from there goes too far
 * back.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "new_file.h"

static void reproduce(void) {
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);

    MPI_Offset position;
    MPI_File_set_view(file, 100, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    MPI_File_seek(file, 300, MPI_SEEK_END);
    MPI_File_get_position(file, &position);
    MPI_File_close(&file);
    expect("the position", 300, position);
}
