/*
 * A vector of structs is written. Each has three integers without a gap, two of them in a derived type,
 * and begins at byte 4. New memory is filled, since zeros behind ROMIO's list of pieces would hide the fault.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "new_file.h"

#include <malloc.h>

enum { records = 30 };

static void reproduce(void) {
    int values[6 * records], stored[3 * records] = {0}, found = 0;
    mallopt(M_PERTURB, 1);
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);

    MPI_Datatype two, record, every_other;
    MPI_Type_contiguous(2, MPI_INT, &two);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){4, 12}, (MPI_Datatype[]){two, MPI_INT}, &record);
    MPI_Type_vector(records, 1, 2, record, &every_other);
    MPI_Type_commit(&every_other);
    for (int place = 0; place < 6 * records; ++place) {
        values[place] = place;
    }
    MPI_File_write_at(file, 0, values, 1, every_other, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, 0, stored, 3 * records, MPI_INT, MPI_STATUS_IGNORE);
    for (int place = 0; place < 3 * records; ++place) {
        found += stored[place] != 1 + place / 3 * 6 + place % 3;
    }
    MPI_File_close(&file);
    MPI_Type_free(&every_other);
    MPI_Type_free(&record);
    MPI_Type_free(&two);
    expect("wrong integers in the file", 0, found);
}
