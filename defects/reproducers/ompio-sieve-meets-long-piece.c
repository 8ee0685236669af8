/*
 * ompio reads nothing of a piece of over 64 MiB that follows many small ones. Open MPI 5 hangs there.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "frame.h"

static void reproduce(void) {
    enum { short_ones = 200, long_one = (64 << 20) + 1, bytes = short_ones + long_one };
    int lengths[short_ones + 1], starts[short_ones + 1];
    for (int piece = 0; piece <= short_ones; ++piece) {
        lengths[piece] = piece < short_ones ? 1 : long_one;
        starts[piece] = 2 * piece;
    }
    MPI_Datatype pieces;
    MPI_Type_indexed(short_ones + 1, lengths, starts, MPI_BYTE, &pieces);
    MPI_Type_commit(&pieces);

    MPI_File file;
    const int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    MPI_File_open(MPI_COMM_SELF, "long-piece.dat", mode, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, starts[short_ones] + long_one - 1, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_File_set_view(file, 0, MPI_BYTE, pieces, "native", MPI_INFO_NULL);
    char* const found = calloc(bytes, 1);
    MPI_File_read_at(file, 0, found, bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    expect("the last byte of the view", 'x', found[bytes - 1]);
    free(found);
    MPI_File_close(&file);
    MPI_Type_free(&pieces);
}
