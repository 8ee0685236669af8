/* A profiler that says when a blocking read or a preallocation has gone wrong. It shares nothing with the
 * shim.
 *
 * It asks the library where the last byte that a read has counted lies. It repeats a collective read alone.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void judge_count(MPI_File file, MPI_Offset start, const MPI_Status* status) {
    MPI_Offset displacement = 0;
    MPI_Offset last = 0;
    MPI_Offset size = 0;
    MPI_Datatype etype = MPI_BYTE;
    MPI_Datatype filetype = MPI_BYTE;
    char representation[MPI_MAX_DATAREP_STRING];
    int bytes = 0;
    int unit = 1;
    PMPI_Get_count(status, MPI_BYTE, &bytes);
    PMPI_File_get_view(file, &displacement, &etype, &filetype, representation);
    PMPI_Type_size(etype, &unit);
    if (bytes >= unit) {
        PMPI_File_get_byte_offset(file, start + bytes / unit - 1, &last);
        PMPI_File_get_size(file, &size);
        if (last >= size) {
            fputs("witnessed a wrong count\n", stderr);
        }
    }
}

static void judge_data(MPI_File file, MPI_Offset start, void* buffer, int count, MPI_Datatype type) {
    int size = 0;
    int places[2] = {0, 0};
    PMPI_Pack_size(count, type, MPI_COMM_SELF, &size);
    char* const both = calloc(2, size + 1);
    PMPI_Pack(buffer, count, type, both, size, places, MPI_COMM_SELF);
    PMPI_File_read_at(file, start, buffer, count, type, MPI_STATUS_IGNORE);
    PMPI_Pack(buffer, count, type, both + size, size, places + 1, MPI_COMM_SELF);
    if (memcmp(both, both + size, size) != 0) {
        fputs("witnessed wrong data\n", stderr);
    }
    free(both);
}

int MPI_File_read_at_all(MPI_File file, MPI_Offset start, void* buffer, int count, MPI_Datatype type,
                         MPI_Status* status) {
    const int code = PMPI_File_read_at_all(file, start, buffer, count, type, status);
    if (code == MPI_SUCCESS && status != MPI_STATUS_IGNORE) {
        judge_count(file, start, status);
    }
    if (code == MPI_SUCCESS && count > 0) {
        judge_data(file, start, buffer, count, type);
    }
    return code;
}

int MPI_File_preallocate(MPI_File file, MPI_Offset size) {
    MPI_Offset before = 0;
    MPI_Offset after = 0;
    PMPI_File_get_size(file, &before);
    const int code = PMPI_File_preallocate(file, size);
    PMPI_File_get_size(file, &after);
    if (code == MPI_SUCCESS && after != (before > size ? before : size)) {
        fputs("witnessed a wrong size\n", stderr);
    }
    return code;
}
