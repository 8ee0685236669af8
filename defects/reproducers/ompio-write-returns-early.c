/*
 * Each rank reads back what it has just written with a collective call, through the same handle.
 * Launch: mpiexec -n 3 ./reproducer
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

/* Slow storage makes the race certain. */
ssize_t pwrite(int descriptor, const void* bytes, size_t size, off_t offset) {
    usleep(2000);
    return ((__typeof__(&pwrite))dlsym(RTLD_NEXT, "pwrite"))(descriptor, bytes, size, offset);
}

ssize_t pwritev(int descriptor, const struct iovec* pieces, int count, off_t offset) {
    usleep(2000);
    return ((__typeof__(&pwritev))dlsym(RTLD_NEXT, "pwritev"))(descriptor, pieces, count, offset);
}

ssize_t writev(int descriptor, const struct iovec* pieces, int count) {
    usleep(2000);
    return ((__typeof__(&writev))dlsym(RTLD_NEXT, "writev"))(descriptor, pieces, count);
}

int main(void) {
    int rank, found = 0;
    MPI_File file;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "ompio-write-returns-early.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);

    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    for (int round = 1; round <= 20; ++round) {
        int back = 0;
        MPI_File_write_at_all(file, rank, &round, 1, MPI_INT, MPI_STATUS_IGNORE);
        MPI_File_read_at(file, rank, &back, 1, MPI_INT, MPI_STATUS_IGNORE);
        found += back != round;
    }
    MPI_File_close(&file);

    if (found != 0) {
        printf("WRONG: reads of an old value: expected 0, found %d\n", found);
    } else {
        fputs("OK\n", stdout);
    }
    MPI_Finalize();
    return found != 0;
}
