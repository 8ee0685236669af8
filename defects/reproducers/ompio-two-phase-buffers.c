/*
 * The ranks write in turns, each from two items of a vector type, with a collective call.
 * Launch: OMPI_MCA_fcoll=two_phase mpiexec -n 3 ./reproducer
 */
#include "new_file.h"

static void reproduce(void) {
    int found = 0;
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);

    int values[12] = {1, 0, 2, 3, 0, 4};
    MPI_Datatype vector, turn;
    MPI_Type_vector(2, 1, 2, MPI_INT, &vector);
    MPI_Type_create_resized(MPI_INT, 0, 3 * sizeof(int), &turn);
    MPI_Type_commit(&vector);
    MPI_Type_commit(&turn);
    MPI_File_set_view(file, rank * (MPI_Offset)sizeof(int), MPI_INT, turn, "native", MPI_INFO_NULL);
    MPI_File_write_at_all(file, 0, values, 2, vector, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_File_read_at(file, 0, values, 4, MPI_INT, MPI_STATUS_IGNORE);
    for (int place = 0; place < 4; ++place) {
        found += values[place] != place + 1;
    }
    MPI_File_close(&file);
    expect("wrong integers", 0, found);
}
