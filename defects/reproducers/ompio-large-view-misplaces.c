/*
 * The view has three blocks of 1 GiB with gaps. The program writes one double into the last.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include <mpi.h>
#include <stdio.h>

int main(void) {
    const int block = 1 << 27;
    const MPI_Offset expected = 8 * (4LL * block + 2);
    const double value = 1;
    MPI_Offset found = 0;
    MPI_File file;
    MPI_Datatype blocks;
    MPI_Init(NULL, NULL);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "ompio-large-view-misplaces.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_Type_vector(3, block, 2 * block, MPI_DOUBLE, &blocks);
    MPI_Type_commit(&blocks);
    MPI_File_set_view(file, 0, MPI_DOUBLE, blocks, "native", MPI_INFO_NULL);
    MPI_File_write_at(file, 2LL * block + 1, &value, 1, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_get_size(file, &found);
    MPI_File_close(&file);
    MPI_Type_free(&blocks);

    if (found != expected) {
        printf("WRONG: the file's size: expected %lld, found %lld\n", (long long)expected, (long long)found);
    } else {
        fputs("OK\n", stdout);
    }
    MPI_Finalize();
    return found != expected;
}
