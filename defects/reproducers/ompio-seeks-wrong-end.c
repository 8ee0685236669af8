/*
 * A seek to the end of a file of 7 MiB stops short of it, so an append overwrites data.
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
    MPI_File_open(MPI_COMM_WORLD, "ompio-seeks-wrong-end.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);

    MPI_Offset position;
    MPI_File_set_size(file, 7 << 20);
    MPI_File_seek(file, 0, MPI_SEEK_END);
    MPI_File_get_position(file, &position);
    found = (int)position;
    MPI_File_close(&file);

    if (found != 7340032) {
        printf("WRONG: the position: expected 7340032, found %d\n", found);
    } else {
        fputs("OK\n", stdout);
    }
    MPI_Finalize();
    return found != 7340032;
}
