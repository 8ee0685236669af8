/*
 * After a split write has failed on one rank, that rank leaves MPI_File_sync early, and the other hangs in
 * it.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include "new_file.h"
#include "size_limit.h"

static void reproduce(void) {
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);

    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    if (rank == 0) {
        limit_file_size(1 << 20);
    }

    MPI_File_write_at_all_begin(file, (2 << 20) + 4 * rank, &rank, 1, MPI_INT);
    MPI_File_write_at_all_end(file, &rank, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_close(&file);
}
