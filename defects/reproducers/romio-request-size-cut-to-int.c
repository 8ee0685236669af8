/*
 * One nonblocking call writes just over 2 GiB, and the file stays empty. A sound MPI needs that much room.
 * Launch: OMPI_MCA_io=^ompio mpiexec -n 1 ./reproducer
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    const int count = (1 << 28) + 1;
    long long* words = calloc(count, sizeof *words);
    MPI_File file;
    MPI_Request request;
    MPI_Offset size = 0;
    MPI_Init(NULL, NULL);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "romio-request-size-cut-to-int.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_File_iwrite_at(file, 0, words, count, MPI_LONG_LONG, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT: the analyzer does not know the call that made it */
    MPI_File_get_size(file, &size);
    MPI_File_close(&file);

    if (size != 8LL * count) {
        printf("WRONG: the file's size: expected %lld, found %lld\n", 8LL * count, (long long)size);
    } else {
        fputs("OK\n", stdout);
    }
    free(words);
    MPI_Finalize();
    return size != 8LL * count;
}
