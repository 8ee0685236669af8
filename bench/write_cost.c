/* usage, guarded: write_cost FILE independent|collective BYTES ROUNDS
 *
 * Prints for each round the mean seconds of a write through the library's own entry, and through the
 * guard's: a median would hide what the guard does only now and then. The hooks on the system calls are in
 * both, and cost a comparison. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { bytes_per_round = 1 << 29 };

typedef int Write(MPI_File, MPI_Offset, const void*, int, MPI_Datatype, MPI_Status*);

static Write* own_entry(const char* name) {
    Dl_info library;
    dladdr(dlsym(RTLD_DEFAULT, "PMPI_File_read_at"), &library); /* The guard has no hook on this one. */
    return (Write*)dlsym(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char* name = strcmp(argv[2], "collective") == 0 ? "PMPI_File_write_at_all" : "PMPI_File_write_at";
    Write* const ways[2] = {own_entry(name), (Write*)dlsym(RTLD_DEFAULT, name)};
    if (ways[0] == ways[1]) {
        fputs("this job is not guarded\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    const int size = (int)strtol(argv[3], NULL, 10);
    char* bytes = memset(malloc(size), 1, size);
    MPI_File file = MPI_FILE_NULL;
    MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    const int count = bytes_per_round / size;
    for (long round = strtol(argv[4], NULL, 10); round > 0; --round) {
        double seconds[2] = {0, 0};
        for (int turn = 0; turn < 2 * count; ++turn) {
            const int way = (int)((turn + round) % 2);
            MPI_Barrier(MPI_COMM_WORLD);
            const double start = MPI_Wtime();
            ways[way](file, (MPI_Offset)rank * size, bytes, size, MPI_BYTE, MPI_STATUS_IGNORE);
            MPI_Barrier(MPI_COMM_WORLD);
            seconds[way] += MPI_Wtime() - start;
        }
        if (rank == 0) {
            printf("%.9f %.9f\n", seconds[0] / count, seconds[1] / count);
        }
    }
    MPI_File_close(&file);
    free(bytes);
    MPI_Finalize();
    return 0;
}
