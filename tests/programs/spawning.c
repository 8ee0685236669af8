/* Spawns two copies of itself. The job named by its argument, "parent" or "child", stays out of
 * MPI_Finalize until the other job has left it. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm others;
    MPI_Comm_get_parent(&others);
    const char* role = others == MPI_COMM_NULL ? "parent" : "child";
    if (others == MPI_COMM_NULL) {
        MPI_Comm_spawn(argv[0], argv + 1, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &others, MPI_ERRCODES_IGNORE);
    }
    MPI_Comm_disconnect(&others);
    while (strcmp(role, argv[1]) == 0 && access("finalized", F_OK) != 0) {
        usleep(1000);
    }
    MPI_Finalize();
    return fclose(fopen("finalized", "w"));
}
