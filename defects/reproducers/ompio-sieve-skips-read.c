/*
 * Each rank writes one word into every record of a file of 66 MiB, with one collective call.
 * Launch: mpiexec -n 3 ./reproducer
 */
#include "new_file.h"

enum { RECORD = 4000, RECORDS = 17300 };

static void reproduce(void) {
    static long long words[RECORDS];
    const long long mark = 42;
    const MPI_Offset in_a_gap = (MPI_Offset)RECORD * (RECORDS - 2) + RECORD / 2;
    long long found = 0;
    MPI_Datatype each_record;
    MPI_File file = new_file(MPI_COMM_WORLD, MPI_INFO_NULL);
    MPI_File_write_at(file, in_a_gap, &mark, rank == 0, MPI_LONG_LONG, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);

    MPI_Type_create_resized(MPI_LONG_LONG, 0, RECORD, &each_record);
    MPI_Type_commit(&each_record);
    MPI_File_set_view(file, 8L * rank, MPI_LONG_LONG, each_record, "native", MPI_INFO_NULL);
    MPI_File_write_all(file, words, RECORDS, MPI_LONG_LONG, MPI_STATUS_IGNORE);
    MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_read_at(file, in_a_gap, &found, rank == 0, MPI_LONG_LONG, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Type_free(&each_record);

    if (rank == 0) {
        expect("a word that no rank wrote again", mark, found);
    }
}
