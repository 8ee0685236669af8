/*
 * Each rank of a Cartesian communicator writes its own block of each record, with a collective call.
 * The file can be given no lock, as on some mounts of NFS and Lustre.
 * Launch: mpiexec -n 3 ./reproducer
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

/* Slow storage makes the race certain. */
ssize_t pread(int descriptor, void* bytes, size_t size, off_t offset) {
    const ssize_t result = ((__typeof__(&pread))dlsym(RTLD_NEXT, "pread"))(descriptor, bytes, size, offset);
    usleep(4000);
    return result;
}

ssize_t pwrite(int descriptor, const void* bytes, size_t size, off_t offset) {
    usleep(1000);
    return ((__typeof__(&pwrite))dlsym(RTLD_NEXT, "pwrite"))(descriptor, bytes, size, offset);
}

int fcntl(int descriptor, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    void* const argument = va_arg(arguments, void*);
    va_end(arguments);
    return ((__typeof__(&fcntl))dlsym(RTLD_NEXT, "fcntl"))(command == F_SETLKW ? -1 : descriptor, command,
                                                           argument);
}

int main(void) {
    int rank, found = 0;
    MPI_File file;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_Comm grid;
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){3, 1}, (int[]){0, 0}, 0, &grid);
    MPI_File_open(grid, "ompio-sieve-without-locks.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);

    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    enum { RECORDS = 12, BLOCK = 150, HEADER = 25 };
    int block[BLOCK];
    for (int record = 0; record < RECORDS; ++record) {
        for (int place = 0; place < BLOCK; ++place) {
            block[place] = record + 1;
        }
        MPI_File_write_at_all(file, HEADER + (3 * record + rank) * BLOCK, block, BLOCK, MPI_INT,
                              MPI_STATUS_IGNORE);
    }
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
    for (int record = 0; record < RECORDS; ++record) {
        MPI_File_read_at(file, HEADER + (3 * record + rank) * BLOCK, block, BLOCK, MPI_INT,
                         MPI_STATUS_IGNORE);
        for (int place = 0; place < BLOCK; ++place) {
            found += block[place] != record + 1;
        }
    }
    MPI_File_close(&file);

    if (found != 0) {
        printf("WRONG: integers that were lost: expected 0, found %d\n", found);
    } else {
        fputs("OK\n", stdout);
    }
    MPI_Finalize();
    return found != 0;
}
