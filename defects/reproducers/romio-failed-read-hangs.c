/*
 * When the storage fails the aggregator's read, the other rank never returns from MPI_File_read_at_all.
 * Launch: mpiexec -n 2 ./reproducer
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
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "romio-failed-read-hangs.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);

    MPI_Datatype every_other;
    MPI_Type_vector(4, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    MPI_File_set_view(file, (2 << 20) + 4 * rank, MPI_INT, every_other, "native", MPI_INFO_NULL);
    MPI_Type_free(&every_other);
    int values[4] = {0};
    MPI_File_write_at_all(file, 0, values, 4, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    is_failing = rank == 0;
    MPI_File_read_at_all(file, 0, values, 4, MPI_INT, MPI_STATUS_IGNORE);
    is_failing = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_close(&file);
    if (rank == 0) {
        puts("OK");
    }
    MPI_Finalize();
    return 0;
}
