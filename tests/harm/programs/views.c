/* Jobs on views, reads and seeks that are right unguarded. */
#define _GNU_SOURCE
#include <errno.h>

#include "files.h"

static _Atomic int fails_reads;

ssize_t pread(int descriptor, void* bytes, size_t size, off_t offset) {
    if (fails_reads) {
        errno = EIO;
        return -1;
    }
    return ((__typeof__(&pread))dlsym(RTLD_NEXT, "pread"))(descriptor, bytes, size, offset);
}

/* flatten-types takes this view, through which nothing is read or written. */
static void asks_for_its_view(MPI_Comm comm) {
    MPI_Datatype spaced = MPI_DATATYPE_NULL;
    MPI_Datatype types[2];
    MPI_Type_create_resized(MPI_INT, 0, 8, &spaced);
    MPI_Type_indexed(2, (int[]){1, 1}, (int[]){1, 3}, spaced, types);
    MPI_Type_commit(types);
    MPI_File file = open_new(comm);
    MPI_File_set_view(file, 40 + 4L * rank, MPI_INT, types[0], "native", MPI_INFO_NULL);
    MPI_Type_free(types);
    MPI_Type_free(&spaced);

    MPI_Offset displacement = 0;
    MPI_Aint lower = 0;
    MPI_Aint extent = 0;
    char representation[MPI_MAX_DATAREP_STRING];
    MPI_File_get_view(file, &displacement, types, types + 1, representation);
    MPI_Type_get_extent(types[1], &lower, &extent);
    say("view at %lld of %s, bounds %ld and %ld, %s", (long long)displacement,
        types[0] == MPI_INT ? "ints" : "others", (long)lower, (long)extent, representation);
    MPI_Type_free(types + 1);
    MPI_File_close(&file);
}

struct SharedType {
    MPI_File file;
    MPI_Datatype type;
    pthread_barrier_t start;
};

enum { spaced_bytes = 20000 };

static void* write_the_shared_type(void* argument) {
    static const char bytes[2 * spaced_bytes + 64];
    struct SharedType* const shared = argument;
    pthread_barrier_wait(&shared->start);
    EXPECT(MPI_File_write_at(shared->file, 0, bytes + 32, 1, shared->type, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    return NULL;
}

/* Two threads are the first to use a type that flatten-types takes. All of its data is zero. */
static void threads_share_a_new_type(MPI_Comm comm) {
    (void)comm;
    struct SharedType shared = {.file = open_new(MPI_COMM_SELF)};
    MPI_Datatype spaced = MPI_DATATYPE_NULL;
    MPI_Type_vector(spaced_bytes, 1, 2, MPI_BYTE, &spaced);
    pthread_barrier_init(&shared.start, NULL, 2);
    for (int round = 0; round < 30; ++round) {
        pthread_t second;
        MPI_Type_create_resized(spaced, 1, 2L * spaced_bytes, &shared.type);
        MPI_Type_commit(&shared.type);
        EXPECT(pthread_create(&second, NULL, write_the_shared_type, &shared) == 0);
        write_the_shared_type(&shared);
        pthread_join(second, NULL);
        MPI_Type_free(&shared.type);
    }
    MPI_Type_free(&spaced);
    MPI_File_close(&shared.file);
}

/* Each long takes half as many bytes in the file as in memory. */
static void atomic_request_of_longs(MPI_Comm comm) {
    const long longs[4] = {1, 2, 3, rank};
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_File file = open_new(comm);
    MPI_File_set_view(file, 64L * rank, MPI_LONG, MPI_LONG, "external32", MPI_INFO_NULL);
    MPI_File_set_atomicity(file, 1);
    EXPECT(MPI_File_iwrite_at(file, 0, longs, 4, MPI_LONG, &request) == MPI_SUCCESS);
    say("the wait gives %d", MPI_Wait(&request, MPI_STATUS_IGNORE));
    MPI_File_close(&file);
}

static void external32_cut_short(MPI_Comm comm) {
    static const int values[1024];
    MPI_Status status;
    MPI_File file = open_new(comm);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "external32", MPI_INFO_NULL);
    MPI_File_set_atomicity(file, 1);
    fill_storage_at(6000);
    int was_told = MPI_File_write_at_all_begin(file, 1024L * rank, values, 1024, MPI_INT) != MPI_SUCCESS;
    was_told |= MPI_File_write_at_all_end(file, values, &status) != MPI_SUCCESS;
    make_room();
    say("ranks with an error: %d", on_how_many(was_told, comm));
    MPI_File_close(&file);
}

/* A common slip: there is no sync between the write and the read, nor before the file is cut. */
static void reads_a_neighbours_block(MPI_Comm comm) {
    MPI_File file = open_new(comm);
    char bytes[block];
    MPI_Status status;
    for (int round = 0; round < 3; ++round) {
        usleep(rank == ranks - 1 ? 20000 : 0);
        memset(bytes, 'a' + rank, block);
        MPI_File_write_at(file, (MPI_Offset)rank * block, bytes, block, MPI_BYTE, &status);
        MPI_File_read_at_all(file, (MPI_Offset)(ranks - 1) * block, bytes, block, MPI_BYTE, &status);
        say("read %d bytes of %c", count_in(&status), bytes[block - 1]);
        MPI_File_set_size(file, 0);
    }
    MPI_File_close(&file);
}

/* To tell the pointer here, ROMIO would count through 2^40 tiles, and the job would never end. */
static void far_into_a_strided_view(MPI_Comm comm) {
    MPI_File file = open_new(comm);
    MPI_Datatype strided = vector_of(2, 2, MPI_BYTE);
    const MPI_Offset far = 1LL << 41;
    char bytes[4] = {0};
    MPI_Status status;
    MPI_File_set_view(file, 0, MPI_BYTE, strided, "native", MPI_INFO_NULL);
    MPI_File_write_at(file, far + 100, bytes, rank == 0, MPI_BYTE, &status);
    meet(file, comm);
    MPI_File_seek(file, far, MPI_SEEK_SET);
    for (int turn = 0; turn < 2; ++turn) {
        (turn == 0 ? MPI_File_read : MPI_File_read_all)(file, bytes, 4, MPI_BYTE, &status);
        say("read %d bytes", count_in(&status));
    }
    MPI_File_set_size(file, 0);
    MPI_File_close(&file);
    MPI_Type_free(&strided);
}

/* Rank 0 makes each kind of local call that a mend takes, while the last rank computes. */
static void beside_a_busy_rank(MPI_Comm comm) {
    MPI_File files[3] = {open_new(comm), open_new(comm), open_new(comm)};
    MPI_Datatype strided = vector_of(2, 2, MPI_INT);
    MPI_File_set_view(files[0], 0, MPI_INT, rank == 0 ? MPI_INT : strided, "native", MPI_INFO_NULL);
    MPI_File_set_view(files[1], 0, MPI_INT, strided, "external32", MPI_INFO_NULL);
    MPI_File_set_atomicity(files[2], 1);
    MPI_Request pending = MPI_REQUEST_NULL;
    int values[4] = {0};
    if (rank == ranks - 1) {
        await_flag("past");
    }
    for (int index = 0; index < 3 && rank == 0; ++index) {
        MPI_File_iwrite_at(files[index], 0, values, 4, MPI_INT, &pending);
        MPI_Wait(&pending, MPI_STATUS_IGNORE);
        MPI_File_iread_at(files[index], 0, values, 1, strided, &pending);
        MPI_Wait(&pending, MPI_STATUS_IGNORE);
        MPI_File_seek(files[index], 0, MPI_SEEK_END);
    }
    if (has_word("nonblocking_collective")) {
        MPI_File_iread_at_all(files[1], 0, values, 0, MPI_INT, &pending);
    }
    raise_flag("past");
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
    for (int index = 0; index < 3; ++index) {
        EXPECT(MPI_File_close(files + index) == MPI_SUCCESS);
    }
    MPI_Type_free(&strided);
}

/* Rank 0 leaves a request in the gap of rank 1's view, and completes it only after that rank has written. */
static void request_in_a_gap(MPI_Comm comm) {
    MPI_File file = open_new(comm);
    MPI_Datatype strided = vector_of(2, 2, MPI_INT);
    MPI_File_set_view(file, 0, MPI_INT, rank == 0 ? MPI_INT : strided, "native", MPI_INFO_NULL);
    const int values[2] = {0};
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0) {
        MPI_File_iwrite_at(file, 1, values, 1, MPI_INT, &request);
    }
    MPI_Barrier(comm);
    if (rank == 1) {
        MPI_File_write_at(file, 0, values, 2, MPI_INT, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(comm);
    EXPECT(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS && MPI_File_close(&file) == MPI_SUCCESS);
    MPI_Type_free(&strided);
}

/* Only the second write could be undone. Start it with romio_ds_write=disable. */
static void sieves_again(MPI_Comm comm) {
    MPI_File file = open_new(comm);
    MPI_Datatype strided = vector_of(2, 2, MPI_INT);
    MPI_File_set_view(file, 0, MPI_INT, rank == 0 ? MPI_INT : strided, "native", MPI_INFO_NULL);
    MPI_Info hints = MPI_INFO_NULL;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "romio_ds_write", "enable");
    for (int turn = 0; turn < 2; ++turn) {
        EXPECT(rank != 0 || MPI_File_write_at(file, 1, &turn, 1, MPI_INT, MPI_STATUS_IGNORE) == MPI_SUCCESS);
        MPI_File_set_info(file, hints);
    }
    MPI_Info_free(&hints);
    MPI_Type_free(&strided);
    MPI_File_close(&file);
}

/* All pass the hint that only the last rank was given, so that they agree. */
static void last_ranks_hints(MPI_Comm comm) {
    MPI_File file = open_new(comm);
    MPI_Info hints = MPI_INFO_NULL;
    MPI_File_get_info(file, &hints);
    MPI_Info_set(hints, "striping_unit", "0");
    EXPECT(MPI_File_set_info(file, hints) == MPI_SUCCESS);
    MPI_Info_free(&hints);
    MPI_File_close(&file);
}

/* Each call that a collective mend takes. With "no_descriptors", none is left for the mends. */
static void collective_calls(MPI_Comm comm) {
    const struct Name name = new_name(comm);
    MPI_File file = open_named(comm, name.text);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    const struct rlimit none = {0, limit.rlim_max};
    setrlimit(RLIMIT_NOFILE, has_word("no_descriptors") ? &none : &limit);
    EXPECT(MPI_File_preallocate(file, has_word("no_descriptors") ? block : 0) == MPI_SUCCESS);
    setrlimit(RLIMIT_NOFILE, &limit);
    view_own_block(file);
    for (int is_atomic = 0; is_atomic < 2; ++is_atomic) {
        char bytes[block];
        MPI_Status status;
        MPI_File_set_atomicity(file, is_atomic);
        EXPECT(write_block(file, "collective", &status) == MPI_SUCCESS && count_in(&status) == block);
        meet(file, comm);
        MPI_File_read_at_all(file, 0, bytes, block, MPI_BYTE, &status);
        EXPECT(count_in(&status) == block && bytes[block - 1] == 'a' + rank);
    }
    view_in_turns(file);
    EXPECT(MPI_File_close(&file) == MPI_SUCCESS && has_every_block(name.text, comm));
}

/* Rank 0 alone makes calls that fail, and carries on. */
static void fails_alone(MPI_Comm comm) {
    MPI_File file = open_new(comm);
    char byte = 0;
    MPI_File_set_size(file, 8);
    if (rank == 0) {
        say("classes %d, %d and %d",
            class_of(MPI_File_read_at(file, 0, &byte, -1, MPI_BYTE, MPI_STATUS_IGNORE)),
            class_of(MPI_File_write_at(file, 0, &byte, 1, MPI_DATATYPE_NULL, MPI_STATUS_IGNORE)),
            class_of(MPI_File_seek(file, -100, MPI_SEEK_END)));
        fails_reads = has_word("storage");
        say("class %d", class_of(MPI_File_read_at(file, 0, &byte, 1, MPI_BYTE, MPI_STATUS_IGNORE)));
        fails_reads = 0;
    }
    say("the close gives class %d", class_of(MPI_File_close(&file)));
}

/* The prefix names ROMIO's driver, and is no part of the file's name. */
static void prefix(MPI_Comm comm) {
    MPI_File file = open_named(comm, "ufs:./a:b");
    MPI_File_close(&file);
    EXPECT(access("a:b", F_OK) == 0);
}

PLAY(SCENE(asks_for_its_view), SCENE(threads_share_a_new_type), SCENE(atomic_request_of_longs),
     SCENE(external32_cut_short), SCENE(reads_a_neighbours_block), SCENE(far_into_a_strided_view),
     SCENE(beside_a_busy_rank), SCENE(request_in_a_gap), SCENE(sieves_again), SCENE(last_ranks_hints),
     SCENE(collective_calls), SCENE(fails_alone), SCENE(prefix))
