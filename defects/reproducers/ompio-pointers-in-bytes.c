/*
 * The shared pointer is set to the 40th integer of the view, and ends at the 10th.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "new_file.h"

static void reproduce(void) {
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);

    MPI_Offset position;
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_seek_shared(file, 40, MPI_SEEK_SET);
    MPI_File_get_position_shared(file, &position);
    MPI_File_close(&file);
    expect("the position", 40, position);
}
