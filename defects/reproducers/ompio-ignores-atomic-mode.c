/*
 * In atomic mode two ranks write strided ranges that share two integers. One rank must win both.
 * Launch: mpiexec -n 2 ./reproducer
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
    MPI_File_open(MPI_COMM_WORLD, "ompio-ignores-atomic-mode.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);

    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT, 0, rank == 0 ? 24 : 8, &spaced);
    MPI_Type_commit(&spaced);
    MPI_File_set_view(file, rank == 0 ? 0 : 24, MPI_INT, spaced, "native", MPI_INFO_NULL);
    MPI_File_set_atomicity(file, 1);
    for (int round = 0; round < 8; ++round) {
        int values[7] = {rank, rank, rank, rank, rank, rank, rank};
        MPI_File_write_at(file, 0, values, rank == 0 ? 4 : 7, MPI_INT, MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_File_read_at(file, 0, values, 4, MPI_INT, MPI_STATUS_IGNORE);
        found += rank == 0 && values[1] != values[3];
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_File_close(&file);

    if (found != 0) {
        printf("WRONG: rounds with a mixed outcome: expected 0, found %d\n", found);
    } else {
        fputs("OK\n", stdout);
    }
    MPI_Finalize();
    return found != 0;
}
