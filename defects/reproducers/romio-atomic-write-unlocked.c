/*
 * In atomic mode both ranks overwrite one record, and it ends with values of both. Rank 0's buffer has
 * gaps, so it writes piece by piece under a lock. Rank 1 writes once that has begun, and takes no lock.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include "new_file.h"

enum { length = 100000, tries = 20 };

static void reproduce(void) {
    static int values[2 * length];
    int ends[2] = {0, 0};
    MPI_Datatype spaced;
    MPI_Info hints;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "romio_cb_write", "disable");
    MPI_Info_set(hints, "romio_ds_write", "disable");
    MPI_File file = new_file(MPI_COMM_WORLD, hints);
    MPI_File_set_atomicity(file, 1);

    for (int try = 1; try <= tries && ends[0] == ends[1]; ++try) {
        for (int place = 0; place < 2 * length; ++place) {
            values[place] = 2 * try + rank;
        }
        FILE* const plain = fopen(FILE_NAME, "r");
        setvbuf(plain, NULL, _IONBF, 0);
        /* A library that gathers waits for this rank, so it looks only for a while. */
        for (int look = 0, first = 0; rank == 1 && look < 500 && first != 2 * try; ++look) {
            usleep(100);
            rewind(plain);
            first = fread(&first, sizeof first, 1, plain) == 1 ? first : 0;
        }
        fclose(plain);
        MPI_File_write_at_all(file, 0, values, length, rank == 0 ? spaced : MPI_INT, MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_File_read_at(file, 0, ends, 1, MPI_INT, MPI_STATUS_IGNORE);
        MPI_File_read_at(file, (length - 1) * sizeof(int), ends + 1, 1, MPI_INT, MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_File_close(&file);
    expect("the record's last value", ends[0], ends[1]);
    MPI_Info_free(&hints);
    MPI_Type_free(&spaced);
}
