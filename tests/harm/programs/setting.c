/* Prints what the variable that its argument names holds once MPI has started. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    puts(getenv(argv[1]) != NULL ? getenv(argv[1]) : "unset");
    return MPI_Finalize();
}
