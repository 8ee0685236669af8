/*
 * Each rank writes one word into every record of a file of 66 MiB, with one collective call.
 * Launch: mpiexec -n 3 ./reproducer
 */
#include <mpi.h>
#include <stdio.h>

enum { RECORD = 4000, RECORDS = 17300 };

int main(void) {
    static long long words[RECORDS];
    const long long mark = 42;
    const MPI_Offset in_a_gap = (MPI_Offset)RECORD * (RECORDS - 2) + RECORD / 2;
    long long found = 0;
    int rank;
    MPI_File file;
    MPI_Datatype each_record;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "ompio-sieve-skips-read.data",
                  MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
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

    const int is_wrong = rank == 0 && found != mark;
    if (is_wrong) {
        printf("WRONG: a word that no rank wrote again: expected %lld, found %lld\n", mark, found);
    } else if (rank == 0) {
        fputs("OK\n", stdout);
    }
    MPI_Finalize();
    return is_wrong;
}
