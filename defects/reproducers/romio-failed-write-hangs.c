/*
 * A strided write that fails keeps its lock, and the next rank to write in that range waits for ever.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

/* Each write past the first mebibyte then fails with EFBIG. */
static void limit_file_size(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = 1 << 20;
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &limit);
}

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "romio-failed-write-hangs.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);

    MPI_Datatype every_other;
    MPI_Type_vector(4, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    MPI_File_set_view(file, (2 << 20) + 4 * rank, MPI_INT, every_other, "native", MPI_INFO_NULL);
    MPI_Type_free(&every_other);
    int values[4] = {0};
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    if (rank == 0) {
        limit_file_size();
    }

    for (int turn = 0; turn < 2; ++turn) {
        if (rank == turn) {
            MPI_File_write_at(file, 0, values, 4, MPI_INT, MPI_STATUS_IGNORE);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_File_close(&file);
    if (rank == 0) {
        puts("OK");
    }
    MPI_Finalize();
    return 0;
}
