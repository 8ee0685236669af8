/*
 * The ranks write in turns, each from two items of a vector type, with a collective call.
 * Launch: OMPI_MCA_fcoll=two_phase mpiexec -n 3 ./reproducer
 */
#include <mpi.h>
#include <stdio.h>

int main(void) {
    int rank, found = 0;
    MPI_File file;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "ompio-two-phase-buffers.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);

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

    if (found != 0) {
        printf("WRONG: wrong integers: expected 0, found %d\n", found);
    } else {
        fputs("OK\n", stdout);
    }
    MPI_Finalize();
    return found != 0;
}
