/*
 * After a split write has failed on one rank, that rank leaves MPI_File_sync early, and the other hangs in
 * it.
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
    MPI_File_open(MPI_COMM_WORLD, "ompio-failed-request.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);

    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    if (rank == 0) {
        limit_file_size();
    }

    MPI_File_write_at_all_begin(file, (2 << 20) + 4 * rank, &rank, 1, MPI_INT);
    MPI_File_write_at_all_end(file, &rank, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_close(&file);
    if (rank == 0) {
        puts("OK");
    }
    MPI_Finalize();
    return 0;
}
