/* A profiler that writes a log of its own through MPI-IO in MPI_Finalize, with a call that ompio gets wrong.
 */
#include <mpi.h>

int MPI_Finalize(void) {
    MPI_File file = MPI_FILE_NULL;
    PMPI_File_open(MPI_COMM_SELF, "job.darshan", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    PMPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL);
    PMPI_File_write(file, &(long double){1}, 1, MPI_LONG_DOUBLE, MPI_STATUS_IGNORE);
    PMPI_File_close(&file);
    return PMPI_Finalize();
}
