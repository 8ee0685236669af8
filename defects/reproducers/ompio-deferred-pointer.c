/*
 * A record is appended at the shared pointer, and overwrites the start of the file. ompio chooses this
 * component by itself across hosts whose file system has no locks.
 * Launch: OMPI_MCA_sharedfp=individual mpiexec -n 1 ./reproducer
 */
#include "frame.h"

#include <string.h>

static void reproduce(void) {
    const char* const name = "ompio-deferred-pointer.data";
    char found[16] = "";
    MPI_File file;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    FILE* plain = fopen(name, "w");
    fputs("old,", plain);
    fclose(plain);

    MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_WRONLY | MPI_MODE_APPEND, MPI_INFO_NULL, &file);
    MPI_File_write_shared(file, "new", 3, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);

    plain = fopen(name, "r");
    const int is_right = fgets(found, sizeof found, plain) != NULL && strcmp(found, "old,new") == 0;
    fclose(plain);
    remove(name);
    expect("whether the file holds \"old,new\"", 1, is_right);
}
