/* usage: reads_past_end BYTES
 *
 * Each rank writes 8 bytes, side by side. Then the last asks for so many of them in a collective read. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char** argv) {
    static char bytes[64];
    int rank = 0;
    int size = 0;
    MPI_File file = MPI_FILE_NULL;
    MPI_Status status;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, 8L * rank, bytes, 8, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_read_at_all(file, 8L * rank, bytes, rank == size - 1 ? atoi(argv[1]) : 8, MPI_CHAR, &status);
    MPI_File_close(&file);
    return MPI_Finalize();
}
