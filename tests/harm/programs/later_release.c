/* Passes the loaded Open MPI off as one whose insides nobody knows yet. */
#include <stdio.h>

int PMPI_Get_library_version(char* text, int* length) {
    *length = sprintf(text, "Open MPI v9.0.11");
    return 0;
}
