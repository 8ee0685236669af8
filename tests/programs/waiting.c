/* Makes a shared window, says so, and waits for the file "go". Then it checks that it can still talk. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    char* base = NULL;
    MPI_Win window;
    MPI_Win_allocate_shared(4096, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    MPI_Barrier(MPI_COMM_WORLD);
    fclose(fopen("ready", "w"));
    while (access("go", F_OK) != 0) {
        usleep(2000);
    }
    MPI_Win_free(&window);
    return MPI_Finalize();
}
