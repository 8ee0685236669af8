/*
 * A vector of bytes with a stride of -1 walks forward.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "frame.h"

#include <string.h>

static void reproduce(void) {
    const char letters[] = "abcdefg";
    char found[5] = "";
    MPI_Datatype backwards;
    MPI_Type_vector(4, 1, -1, MPI_CHAR, &backwards);
    MPI_Type_commit(&backwards);
    MPI_Sendrecv(&letters[3], 1, backwards, 0, 0, found, 4, MPI_CHAR, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    expect("whether \"dcba\" arrived", 1, strcmp(found, "dcba") == 0);
    MPI_Type_free(&backwards);
}
