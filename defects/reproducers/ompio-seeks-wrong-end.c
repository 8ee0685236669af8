/*
 * A seek to the end of a file of 7 MiB stops short of it, so an append overwrites data.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "new_file.h"

static void reproduce(void) {
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);

    MPI_Offset position;
    MPI_File_set_size(file, 7 << 20);
    MPI_File_seek(file, 0, MPI_SEEK_END);
    MPI_File_get_position(file, &position);
    MPI_File_close(&file);
    expect("the position", 7340032, position);
}
