/* Jobs on views, reads and seeks that need a mend. */
#define _GNU_SOURCE
#include <malloc.h>

#include "files.h"

static void colon(MPI_Comm comm) {
    MPI_File file = open_named(comm, "out_12:30");
    MPI_File_close(&file);
    MPI_Barrier(comm);
    EXPECT(rank != 0 || MPI_File_delete("out_12:30", MPI_INFO_NULL) == MPI_SUCCESS);
}

static void internal(MPI_Comm comm) {
    MPI_File file = open_new(comm);
    MPI_Offset displacement = 0;
    MPI_Datatype types[2];
    char representation[MPI_MAX_DATAREP_STRING];
    EXPECT(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "internal", MPI_INFO_NULL) == MPI_SUCCESS);
    MPI_File_get_view(file, &displacement, types, types + 1, representation);
    EXPECT(strcmp(representation, "internal") == 0);
    MPI_File_close(&file);
}

static void request_past_the_end(MPI_Comm comm) {
    MPI_File file = open_new(comm);
    char bytes[block];
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    MPI_File_set_size(file, 10);
    meet(file, comm);
    MPI_File_iread_at_all(file, 0, bytes, block, MPI_BYTE, &request);
    EXPECT(MPI_Wait(&request, &status) == MPI_SUCCESS && count_in(&status) == 10);
    MPI_File_close(&file);
}

/* The last rank's write, which is late, lies behind what is then preallocated. */
static void preallocates_less(MPI_Comm comm) {
    MPI_File file = open_new(comm);
    MPI_Offset size = 0;
    if (rank == ranks - 1) {
        usleep(100000);
        MPI_File_write_at(file, 2L * block, "x", 1, MPI_BYTE, MPI_STATUS_IGNORE);
    }
    MPI_File_preallocate(file, block);
    meet(file, comm);
    EXPECT(MPI_File_get_size(file, &size) == MPI_SUCCESS && size == 2 * block + 1);
    MPI_File_close(&file);
}

static void own_pointer_past_the_end(MPI_Comm comm) {
    MPI_File file = open_new(comm);
    char bytes[block];
    MPI_Status status;
    MPI_File_set_size(file, 10);
    meet(file, comm);
    EXPECT(MPI_File_read_all(file, bytes, block, MPI_BYTE, &status) == MPI_SUCCESS &&
           count_in(&status) == 10);
    MPI_File_close(&file);
}

static void atomic_request(MPI_Comm comm) {
    MPI_File file = open_new(comm);
    view_own_block(file);
    MPI_File_set_atomicity(file, 1);
    EXPECT(write_block(file, "nonblocking_collective", MPI_STATUS_IGNORE) == MPI_SUCCESS);
    MPI_File_close(&file);
}

/* The last rank's part lies inside the first's, which takes ompio's sieve past the end of its buffer. */
static void atomic_part_inside_another(MPI_Comm comm) {
    MPI_File file = open_new(comm);
    char bytes[1000];
    const int size = rank == 0 ? (int)sizeof bytes : rank == ranks - 1 ? 8 : 0;
    memset(bytes, 'x', sizeof bytes);
    MPI_File_set_atomicity(file, 1);
    EXPECT(MPI_File_write_at_all(file, 4L * rank, bytes, size, MPI_BYTE, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    meet(file, comm);
    memset(bytes, 0, sizeof bytes);
    MPI_File_read_at(file, 0, bytes, sizeof bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    EXPECT(memchr(bytes, 0, sizeof bytes) == NULL);
    MPI_File_close(&file);
}

/* The file ends in the third piece of the first rank's view, and each way of reading counts that much. */
static void strided_past_the_end(MPI_Comm comm) {
    MPI_File file = open_new(comm);
    char bytes[block];
    const int there = rank == 0 ? 2 * block / pieces + 10 : 2 * block / pieces;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    MPI_File_set_size(file, 2 * ranks * block / pieces + 10);
    view_in_turns(file);
    meet(file, comm);
    EXPECT(MPI_File_read(file, bytes, block, MPI_BYTE, &status) == MPI_SUCCESS && count_in(&status) == there);
    MPI_File_iread_at(file, 5, bytes, block, MPI_BYTE, &request);
    EXPECT(MPI_Wait(&request, &status) == MPI_SUCCESS && count_in(&status) == there - 5);
    view_own_block(file);
    MPI_File_read_at_all_begin(file, block, bytes, rank == 0 ? block : 0, MPI_BYTE);
    MPI_File_read_at_all_end(file, bytes, &status);
    EXPECT(rank != 0 || count_in(&status) == 10);
    view_in_turns(file);
    MPI_File_read_at_all(file, 7, bytes, block, MPI_BYTE, &status);
    EXPECT(count_in(&status) == there - 7);
    MPI_File_read(file, bytes, 3, MPI_BYTE, &status);
    MPI_File_read_all(file, bytes, 4 * block / pieces, MPI_BYTE, &status);
    EXPECT(count_in(&status) == there - 3);
    MPI_File_close(&file);
}

/* HDF5 and PnetCDF clear what a read has not counted, and so need zeros where it counts too much. */
static void gathered_past_the_end(MPI_Comm comm) {
    MPI_File file = open_new(comm);
    char bytes[block];
    view_in_turns(file);
    write_block(file, "collective", MPI_STATUS_IGNORE);
    meet(file, comm);
    MPI_File_read_at_all(file, 0, bytes, block, MPI_BYTE, MPI_STATUS_IGNORE);
    mallopt(M_PERTURB, 1); /* The aggregator's buffer would often have zeros by chance. */
    MPI_File_read_at_all(file, block / 2, bytes, block, MPI_BYTE, MPI_STATUS_IGNORE);
    MPI_Barrier(comm); /* An abort would keep an aggregator from reporting what it has observed. */
    for (int place = 0; place < block; ++place) {
        EXPECT(bytes[place] == (place < block / 2 ? 'a' + rank : 0));
    }
    MPI_File_close(&file);
}

PLAY(SCENE(colon), SCENE(internal), SCENE(request_past_the_end), SCENE(preallocates_less),
     SCENE(own_pointer_past_the_end), SCENE(atomic_request), SCENE(atomic_part_inside_another),
     SCENE(strided_past_the_end), SCENE(gathered_past_the_end))
