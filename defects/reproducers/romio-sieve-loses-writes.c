/*
 * Rank 1 writes the two ends of a record through a strided view, while rank 0 writes its middle.
 * Launch: mpiexec -n 2 ./reproducer
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

/* Slow storage makes the race certain. */
ssize_t pread(int descriptor, void* bytes, size_t size, off_t offset) {
    const ssize_t result = ((__typeof__(&pread))dlsym(RTLD_NEXT, "pread"))(descriptor, bytes, size, offset);
    usleep(4000);
    return result;
}

int main(void) {
    int rank, found = 0;
    MPI_File file;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "romio-sieve-loses-writes.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);

    MPI_Datatype ends;
    MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
    MPI_Type_commit(&ends);
    MPI_File_set_view(file, 0, MPI_INT, rank == 1 ? ends : MPI_INT, "native", MPI_INFO_NULL);
    for (int round = 1; round <= 20; ++round) {
        int values[2] = {round, round};
        usleep(rank == 0 ? 1000 : 0);
        MPI_File_write_at(file, 1 - rank, values, 1 + rank, MPI_INT, MPI_STATUS_IGNORE);
        MPI_File_sync(file);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_File_sync(file);
        if (rank == 0) {
            MPI_File_read_at(file, 1, values, 1, MPI_INT, MPI_STATUS_IGNORE);
        }
        found += values[0] != round;
        MPI_File_sync(file);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_File_sync(file);
    }
    MPI_File_close(&file);

    if (found != 0) {
        printf("WRONG: writes that were lost: expected 0, found %d\n", found);
    } else {
        fputs("OK\n", stdout);
    }
    MPI_Finalize();
    return found != 0;
}
