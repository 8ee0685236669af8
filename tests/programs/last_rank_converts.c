/* The last rank alone writes each file that is named in external32, with types that every MPI gets wrong. */
#include <mpi.h>

int main(int argc, char** argv) {
    int rank = 0;
    int size = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int index = 1; index < argc && rank == size - 1; ++index) {
        const long double value = 1.25;
        const long whole = 2;
        MPI_File file = MPI_FILE_NULL;
        MPI_File_open(MPI_COMM_SELF, argv[index],
                      MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
        MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL);
        MPI_File_write(file, &value, 1, MPI_LONG_DOUBLE, MPI_STATUS_IGNORE);
        MPI_File_write(file, &whole, 1, MPI_LONG, MPI_STATUS_IGNORE);
        MPI_File_close(&file);
    }
    return MPI_Finalize();
}
