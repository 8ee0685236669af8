/*
 * One nonblocking call reads a sparse file of just over 2 GiB. It takes that much memory.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "new_file.h"

static void reproduce(void) {
    const int count = (1 << 28) + 1;
    const long long mark = 42;
    long long* words = calloc(count, sizeof *words);
    MPI_Request request;
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);
    MPI_File_write_at(file, 8 * (count - 1LL), &mark, 1, MPI_LONG_LONG, MPI_STATUS_IGNORE);
    MPI_File_iread_at(file, 0, words, count, MPI_LONG_LONG, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT: the analyzer does not know the call that made it */
    MPI_File_close(&file);

    const long long found = words[count - 1];
    expect("the last word", mark, found);
    free(words);
}
