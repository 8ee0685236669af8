/*
 * A view begins after the end of the file, so its offset 0 is the end. A seek from there goes too far
 * back.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include <mpi.h>
#include <stdio.h>

int main(void) {
    int rank, found = 0;
    MPI_File file;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "romio-end-before-view.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);

    MPI_Offset position;
    MPI_File_set_view(file, 100, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    MPI_File_seek(file, 300, MPI_SEEK_END);
    MPI_File_get_position(file, &position);
    found = (int)position;
    MPI_File_close(&file);

    if (found != 300) {
        printf("WRONG: the position: expected 300, found %d\n", found);
    } else {
        fputs("OK\n", stdout);
    }
    MPI_Finalize();
    return found != 300;
}
