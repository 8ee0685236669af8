/* usage, with the injector preloaded: quick_writes FILE
 *
 * A long stream of small collective writes, in the middle of which the last rank's storage fills up. Each
 * rank prints how many writes later it first got an error, and whether the last write and the close failed.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <mpi.h>
#include <stdio.h>

enum { good_writes = 1000, later_writes = 300 };

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    void (*fail_storage)(const char*, const char*, int) =
        dlsym(RTLD_DEFAULT, "rmaguard_injector_fail_storage");
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_File file = MPI_FILE_NULL;
    MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    int first_error = later_writes;
    int code = MPI_SUCCESS;
    for (int turn = -good_writes; turn < later_writes; ++turn) {
        if (turn == 0 && rank == ranks - 1) {
            fail_storage(argv[1], "write", ENOSPC);
        }
        const MPI_Offset place = ((MPI_Offset)(turn + good_writes) * ranks + rank) * (MPI_Offset)sizeof turn;
        code = MPI_File_write_at_all(file, place, &turn, 1, MPI_INT, MPI_STATUS_IGNORE);
        first_error = code != MPI_SUCCESS && turn < first_error ? turn : first_error;
    }
    printf("%d %d %d %d\n", rank, first_error, code != MPI_SUCCESS, MPI_File_close(&file) != MPI_SUCCESS);
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
