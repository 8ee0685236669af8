/*
 * The storage fails a read with EIO, and the call returns MPI_SUCCESS.
 * Launch: mpiexec -n 1 ./reproducer
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static int is_failing;

ssize_t pread(int descriptor, void* bytes, size_t size, off_t offset) {
    errno = EIO;
    return is_failing ? -1 : ((__typeof__(&pread))dlsym(RTLD_NEXT, "pread"))(descriptor, bytes, size, offset);
}

int main(void) {
    int rank, found = 0;
    MPI_File file;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "ompio-failed-read.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);

    int value = 7;
    MPI_File_write_at(file, 0, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    is_failing = 1;
    found = MPI_File_read_at(file, 0, &value, 1, MPI_INT, MPI_STATUS_IGNORE) != MPI_SUCCESS;
    is_failing = 0;
    MPI_File_close(&file);

    if (found != 1) {
        printf("WRONG: errors: expected 1, found %d\n", found);
    } else {
        fputs("OK\n", stdout);
    }
    MPI_Finalize();
    return found != 1;
}
