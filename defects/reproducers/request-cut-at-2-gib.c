/*
 * One nonblocking call reads a sparse file of just over 2 GiB. It takes that much memory.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    const int count = (1 << 28) + 1;
    const long long mark = 42;
    long long* words = calloc(count, sizeof *words);
    MPI_File file;
    MPI_Request request;
    MPI_Init(NULL, NULL);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "request-cut-at-2-gib.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, 8 * (count - 1LL), &mark, 1, MPI_LONG_LONG, MPI_STATUS_IGNORE);
    MPI_File_iread_at(file, 0, words, count, MPI_LONG_LONG, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT: the analyzer does not know the call that made it */
    MPI_File_close(&file);

    const long long found = words[count - 1];
    if (found != mark) {
        printf("WRONG: the last word: expected %lld, found %lld\n", mark, found);
    } else {
        fputs("OK\n", stdout);
    }
    free(words);
    MPI_Finalize();
    return found != mark;
}
