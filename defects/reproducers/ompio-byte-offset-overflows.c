/*
 * The view is a block of 3 GiB. The program asks where its last double lies, and writes nothing.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include <mpi.h>
#include <stdio.h>

int main(void) {
    const int doubles = 3 << 27;
    const MPI_Offset expected = 8 * (doubles - 1LL);
    MPI_Offset found = 0;
    MPI_File file;
    MPI_Datatype block;
    MPI_Init(NULL, NULL);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "ompio-byte-offset-overflows.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_Type_vector(3, doubles / 3, doubles / 3, MPI_DOUBLE, &block);
    MPI_Type_commit(&block);
    MPI_File_set_view(file, 0, MPI_DOUBLE, block, "native", MPI_INFO_NULL);
    MPI_File_get_byte_offset(file, doubles - 1, &found);
    MPI_File_close(&file);
    MPI_Type_free(&block);

    if (found != expected) {
        printf("WRONG: the byte offset: expected %lld, found %lld\n", (long long)expected, (long long)found);
    } else {
        fputs("OK\n", stdout);
    }
    MPI_Finalize();
    return found != expected;
}
