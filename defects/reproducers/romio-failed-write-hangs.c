/*
 * A strided write that fails keeps its lock, and the next rank to write in that range waits for ever.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include "new_file.h"
#include "size_limit.h"

static void reproduce(void) {
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);

    MPI_Datatype every_other;
    MPI_Type_vector(4, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    MPI_File_set_view(file, (2 << 20) + 4 * rank, MPI_INT, every_other, "native", MPI_INFO_NULL);
    MPI_Type_free(&every_other);
    int values[4] = {0};
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    if (rank == 0) {
        limit_file_size(1 << 20);
    }

    for (int turn = 0; turn < 2; ++turn) {
        if (rank == turn) {
            MPI_File_write_at(file, 0, values, 4, MPI_INT, MPI_STATUS_IGNORE);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_File_close(&file);
}
