/* usage, with the injector preloaded: failing_storage FILE STEP ERRNO [fatal|remove|replace|reopen]
 *
 * Each rank writes 4096 bytes, while the storage of the last one fails at STEP. Each prints whether its write
 * failed, and the class and the string of its close's error. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    void (*fail_storage)(const char*, const char*, int) =
        dlsym(RTLD_DEFAULT, "rmaguard_injector_fail_storage");
    const char* then = argc > 4 ? argv[4] : "";
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_File file = MPI_FILE_NULL;
    MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    if (strcmp(then, "fatal") == 0) {
        MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    }
    if (rank == ranks - 1) {
        fail_storage(argv[1], argv[2], (int)strtol(argv[3], NULL, 10));
    }
    char bytes[4096];
    memset(bytes, 'a' + rank, sizeof bytes);
    const MPI_Offset place = rank * (MPI_Offset)sizeof bytes;
    const int codes[2] = {MPI_File_write_at(file, place, bytes, sizeof bytes, MPI_BYTE, MPI_STATUS_IGNORE),
                          MPI_File_close(&file)};
    fail_storage(NULL, NULL, 0);
    char message[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    int class = 0;
    MPI_Error_class(codes[1], &class);
    MPI_Error_string(codes[1], message, &length);
    printf("write %s, close %s%s\n", codes[0] == MPI_SUCCESS ? "ok" : "failed",
           class == MPI_SUCCESS        ? "ok"
           : class == MPI_ERR_NO_SPACE ? "no space: "
                                       : "failed: ",
           class == MPI_SUCCESS ? "" : message);
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    if ((strcmp(then, "remove") == 0 || strcmp(then, "replace") == 0) && rank == 0) {
        unlink(argv[1]);
    }
    if (strcmp(then, "replace") == 0 && rank == 0) {
        fclose(fopen(argv[1], "w")); /* It may well get the same inode. */
    }
    if (strcmp(then, "reopen") == 0) {
        MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
        MPI_File_close(&file);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
