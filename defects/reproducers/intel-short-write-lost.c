/*
 * A write through a view with gaps that the storage cuts short succeeds, and so do the sync and the close.
 * A limit on the size of files stands in for storage that is nearly full.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "size_limit.h"

#include <sys/stat.h>

enum { count = 4096, whole = (2 * count - 1) * sizeof(int) };

static void reproduce(void) {
    static int cells[count];
    MPI_Datatype every_other;
    MPI_Type_vector(count, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    MPI_File file;
    remove("short.dat");
    MPI_File_open(MPI_COMM_SELF, "short.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_INT, every_other, "native", MPI_INFO_NULL);

    const rlim_t usual = limit_file_size(whole / 2);
    int was_told = MPI_File_write(file, cells, count, MPI_INT, MPI_STATUS_IGNORE) != MPI_SUCCESS;
    limit_file_size(usual);
    was_told |= MPI_File_sync(file) != MPI_SUCCESS;
    was_told |= MPI_File_close(&file) != MPI_SUCCESS;

    struct stat status;
    stat("short.dat", &status);
    remove("short.dat");
    expect("bytes in the file, with no error from any call", whole, was_told ? whole : status.st_size);
    MPI_Type_free(&every_other);
}
