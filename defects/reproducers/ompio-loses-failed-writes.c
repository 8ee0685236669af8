/*
 * A limit on file size makes the storage refuse the end of a collective write. Every call returns
 * MPI_SUCCESS, the status counts every byte, and the file is too short.
 * Launch: OMPI_MCA_io=ompio OMPI_MCA_fcoll=vulcan mpiexec -n 2 ./reproducer
 */
#include "size_limit.h"

#include <sys/stat.h>

enum { BYTES = 8192 };
static const char path[] = "reproducer.data";

static void reproduce(void) {
    static char data[BYTES];
    MPI_File file;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &file);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);

    MPI_Datatype turns;
    MPI_Type_vector(4, BYTES / 8, BYTES / 4, MPI_BYTE, &turns);
    MPI_Type_commit(&turns);
    MPI_File_set_view(file, rank * BYTES / 8, MPI_BYTE, turns, "native", MPI_INFO_NULL);

    alarm(10); /* Open MPI 5.0 sees the error on one rank, and leaves the other waiting. */
    const rlim_t usual = limit_file_size(BYTES - 512);
    MPI_Status status;
    int count = 0;
    int was_told = MPI_File_write_at_all(file, 0, data, BYTES / 2, MPI_BYTE, &status) != MPI_SUCCESS;
    if (!was_told) {
        MPI_Get_count(&status, MPI_BYTE, &count);
    }
    was_told |= count != BYTES / 2;
    was_told |= MPI_File_sync(file) != MPI_SUCCESS;
    was_told |= MPI_File_close(&file) != MPI_SUCCESS;
    limit_file_size(usual);
    MPI_Allreduce(MPI_IN_PLACE, &was_told, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);

    if (rank == 0) {
        struct stat after = {0};
        stat(path, &after);
        unlink(path);
        expect("bytes in the file, with no error from any call", BYTES, was_told ? BYTES : after.st_size);
    }
}
