/*
 * Each rank of a Cartesian communicator writes its own block of each record, with a collective call.
 * The file can be given no lock, as on some mounts of NFS and Lustre.
 * Launch: mpiexec -n 3 ./reproducer
 */
#include "new_file.h"
#include "odd_storage.h"

#include <fcntl.h>
#include <stdarg.h>

int fcntl(int descriptor, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    void* const argument = va_arg(arguments, void*);
    va_end(arguments);
    return OF_LIBC(fcntl)(command == F_SETLKW ? -1 : descriptor, command, argument);
}

static void reproduce(void) {
    microseconds_after_read = 4000;
    microseconds_before_write = 1000;
    int found = 0;
    MPI_Comm grid;
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){3, 1}, (int[]){0, 0}, 0, &grid);
    MPI_File file = new_file(grid, MPI_INFO_NULL);

    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    enum { RECORDS = 12, BLOCK = 150, HEADER = 25 };
    int block[BLOCK];
    for (int record = 0; record < RECORDS; ++record) {
        for (int place = 0; place < BLOCK; ++place) {
            block[place] = record + 1;
        }
        MPI_File_write_at_all(file, HEADER + (3 * record + rank) * BLOCK, block, BLOCK, MPI_INT,
                              MPI_STATUS_IGNORE);
    }
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
    for (int record = 0; record < RECORDS; ++record) {
        MPI_File_read_at(file, HEADER + (3 * record + rank) * BLOCK, block, BLOCK, MPI_INT,
                         MPI_STATUS_IGNORE);
        for (int place = 0; place < BLOCK; ++place) {
            found += block[place] != record + 1;
        }
    }
    MPI_File_close(&file);
    expect("integers that were lost", 0, found);
}
