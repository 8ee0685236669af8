/*
 * A record is appended at the shared pointer, and overwrites the start of the file. ompio chooses this
 * component by itself across hosts whose file system has no locks.
 * Launch: OMPI_MCA_sharedfp=individual mpiexec -n 1 ./reproducer
 */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    const char* const name = "ompio-deferred-pointer.data";
    char found[16] = "";
    MPI_File file;
    MPI_Init(NULL, NULL);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    FILE* plain = fopen(name, "w");
    fputs("old,", plain);
    fclose(plain);

    MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_WRONLY | MPI_MODE_APPEND, MPI_INFO_NULL, &file);
    MPI_File_write_shared(file, "new", 3, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);

    plain = fopen(name, "r");
    const int is_wrong = fgets(found, sizeof found, plain) == NULL || strcmp(found, "old,new") != 0;
    fclose(plain);
    remove(name);
    if (is_wrong) {
        printf("WRONG: the file: expected \"old,new\", found \"%s\"\n", found);
    } else {
        fputs("OK\n", stdout);
    }
    MPI_Finalize();
    return is_wrong;
}
