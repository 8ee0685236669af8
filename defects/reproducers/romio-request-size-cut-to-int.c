/*
 * One nonblocking call writes just over 2 GiB, and the file stays empty. A sound MPI needs that much room.
 * Launch: OMPI_MCA_io=^ompio mpiexec -n 1 ./reproducer
 */
#include "new_file.h"

static void reproduce(void) {
    const int count = (1 << 28) + 1;
    long long* words = calloc(count, sizeof *words);
    MPI_Request request;
    MPI_Offset size = 0;
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);
    MPI_File_iwrite_at(file, 0, words, count, MPI_LONG_LONG, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT: the analyzer does not know the call that made it */
    MPI_File_get_size(file, &size);
    MPI_File_close(&file);
    expect("the file's size", 8LL * count, size);
    free(words);
}
