/*
 * A vector of bytes with a stride of -1 walks forward.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    MPI_Init(NULL, NULL);
    const char letters[] = "abcdefg";
    char found[5] = "";
    MPI_Datatype backwards;
    MPI_Type_vector(4, 1, -1, MPI_CHAR, &backwards);
    MPI_Type_commit(&backwards);
    MPI_Sendrecv(&letters[3], 1, backwards, 0, 0, found, 4, MPI_CHAR, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    const int wrong = strcmp(found, "dcba") != 0;
    printf(wrong ? "WRONG: expected dcba, found %s\n" : "OK\n", found);
    MPI_Type_free(&backwards);
    MPI_Finalize();
    return wrong;
}
