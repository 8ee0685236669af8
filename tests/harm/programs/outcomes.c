/* Jobs that are right unguarded, and come close to what some mend acts on. They print what they get. */
#include "harm.h"

static uint32_t digest_of(const void* bytes, size_t size) {
    uint32_t digest = 0;
    for (size_t index = 0; index < size; ++index) {
        digest = digest * 31 + ((const unsigned char*)bytes)[index];
    }
    return digest;
}

/* Every kind of call and epoch, to the next rank, with the types and reductions that all libraries get right.
 */
static void repertoire(MPI_Comm comm) {
    struct Window window = make_window(comm);
    MPI_Win handle = window.handle;
    const int next = (rank + 1) % ranks;
    const MPI_Aint at = window.start[next];
    int sent[64];
    int got[64] = {0};
    const double real = 1.5 + rank;
    for (int index = 0; index < 64; ++index) {
        sent[index] = 1000 * rank + index;
    }
    MPI_Datatype strided = vector_of(4, 2, MPI_INT);
    MPI_Win_fence(0, handle);
    MPI_Put(sent, 1, strided, next, at, 4, MPI_INT, handle);
    MPI_Accumulate(sent, 3, MPI_INT, next, at + 64, 3, MPI_INT, MPI_MAX, handle);
    MPI_Accumulate(sent, 4, MPI_INT, next, at + 128, 1, strided, MPI_SUM, handle);
    MPI_Accumulate(&real, 1, MPI_DOUBLE, next, at + 192, 1, MPI_DOUBLE, MPI_SUM, handle);
    MPI_Accumulate(sent, 64, MPI_UNSIGNED, next, at + 256, 64, MPI_UNSIGNED, MPI_MAX, handle);
    MPI_Accumulate(sent + 9, 1, MPI_UNSIGNED, next, at + 512, 1, MPI_UNSIGNED, MPI_MAX, handle);
    MPI_Accumulate(sent, 2, MPI_2INT, next, at + 576, 2, MPI_2INT, MPI_MAXLOC, handle);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, handle);

    MPI_Group target = group_of(next, comm);
    MPI_Group origin = group_of((rank + ranks - 1) % ranks, comm);
    for (int round = 0; round < 3; ++round) {
        MPI_Win_post(origin, 0, handle);
        MPI_Win_start(target, 0, handle);
        MPI_Accumulate(sent + 5, 1, MPI_INT, next, at + 640, 1, MPI_INT, MPI_SUM, handle);
        MPI_Win_complete(handle);
        MPI_Win_wait(handle);
    }
    MPI_Barrier(comm);

    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, handle);
    MPI_Fetch_and_op(sent + 7, got, MPI_INT, next, at + 640, MPI_SUM, handle);
    MPI_Win_flush(next, handle);
    MPI_Fetch_and_op(sent, got + 1, MPI_INT, next, at + 640, MPI_NO_OP, handle);
    MPI_Compare_and_swap(sent + 8, got + 63, got + 2, MPI_INT, next, at + 704, handle);
    MPI_Get_accumulate(sent, 2, MPI_INT, got + 3, 2, MPI_INT, next, at + 64, 2, MPI_INT, MPI_SUM, handle);
    MPI_Get(got + 8, 1, strided, next, at, 4, MPI_INT, handle);
    MPI_Win_flush_all(handle);
    MPI_Win_unlock(next, handle);
    MPI_Barrier(comm);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, handle);
    say("has %08x, got %08x", digest_of(window.memory, 1024), digest_of(got, sizeof got));
    MPI_Win_unlock(rank, handle);
    MPI_Group_free(&target);
    MPI_Group_free(&origin);
    MPI_Type_free(&strided);
    free_window(&window, comm);
}

static int handled;

static void count_error(MPI_Win* window, int* code, ...) {
    (void)window;
    (void)code;
    ++handled;
}

static void say_class(const char* call, int code) {
    int class = 0;
    MPI_Error_class(code, &class);
    say("%s gives %d, and the handler has run %d times", call, class, handled);
}

#define TRY(call) say_class(#call, call)

/* Slips that a library answers with an error, in calls that would otherwise trigger a mend. */
static void errors(MPI_Comm comm) {
    struct Window window = make_window(comm);
    MPI_Win handle = window.handle;
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_Win_create_errhandler(count_error, &handler);
    MPI_Win_set_errhandler(handle, handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int64_t values[8] = {0};
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Datatype strided = vector_of(2, 2, MPI_INT);
    MPI_Datatype unmade = MPI_DATATYPE_NULL;
    MPI_Win_lock_all(0, handle);
    TRY(MPI_Accumulate(values, 1, MPI_INT, ranks, 0, 1, MPI_INT, MPI_LOR, handle));
    TRY(MPI_Accumulate(values, -1, MPI_DOUBLE_INT, 0, 0, 2, MPI_DOUBLE_INT, MPI_MAXLOC, handle));
    TRY(MPI_Fetch_and_op(values, values + 1, MPI_SHORT_INT, ranks, 0, MPI_MAXLOC, handle));
    TRY(MPI_Compare_and_swap(values, values + 1, values + 2, MPI_INT64_T, ranks, 0, handle));
    TRY(MPI_Compare_and_swap(values, values + 1, values + 2, MPI_INT64_T, MPI_PROC_NULL, 0, handle));
    TRY(MPI_Rget(values, 1, strided, ranks, 0, 1, strided, handle, &request));
    TRY(MPI_Type_vector(-2, 1, -1, MPI_BYTE, &unmade));
    MPI_Win_unlock_all(handle);
    MPI_Type_free(&strided);
    MPI_Errhandler_free(&handler);
    free_window(&window, comm);
}

/* One variable for two arguments is not allowed, but is common, and the atomics get it right. */
static void one_variable(MPI_Comm comm) {
    struct Window window = make_window(comm);
    const int64_t new = 9;
    int64_t guess = 5;
    unsigned highest = 7;
    *(int64_t*)window.memory = 6;
    *(unsigned*)(window.memory + 8) = 3;
    MPI_Win_fence(0, window.handle);
    if (rank == 0) {
        MPI_Compare_and_swap(&new, &guess, &guess, MPI_INT64_T, 1, window.start[1], window.handle);
    }
    if (rank == 0 && has_word("fetch")) {
        MPI_Fetch_and_op(&highest, &highest, MPI_UNSIGNED, 1, window.start[1] + 8, MPI_MAX, window.handle);
    }
    MPI_Win_fence(0, window.handle);
    EXPECT(*(int64_t*)window.memory == 6 && guess == (rank == 0 ? 6 : 5));
    EXPECT(!has_word("fetch") || (rank == 0 ? highest == 3 : *(unsigned*)(window.memory + 8) == 7));
    free_window(&window, comm);
}

/* The library may pick the wrong winner, but all ranks pick the same. Only rank 0 has ever had a window. */
static void election(MPI_Comm comm) {
    if (rank == 0) {
        MPI_Win window = MPI_WIN_NULL;
        void* memory = NULL;
        MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_SELF, &memory, &window);
        MPI_Win_free(&window);
    }
    const unsigned long own = rank == 0 ? ~7UL : 7;
    unsigned long best = 0;
    MPI_Allreduce(&own, &best, 1, MPI_UNSIGNED_LONG, MPI_MAX, comm);
    int winners = own == best;
    MPI_Allreduce(MPI_IN_PLACE, &winners, 1, MPI_INT, MPI_SUM, comm);
    EXPECT(winners == 1);

    uint8_t sums[256];
    memset(sums, 200, sizeof sums);
    MPI_Allreduce(MPI_IN_PLACE, sums, sizeof sums, MPI_UINT8_T, MPI_SUM, comm);
    int extremes[] = {sums[0], -sums[0]};
    MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_INT, MPI_MAX, comm);
    EXPECT(extremes[0] == -extremes[1]);
}

/* Sums that do not overflow, of every length around the vectors' widths. */
static void narrow_sums(MPI_Comm comm) {
    int8_t bytes[200];
    uint16_t halves[200];
    uint32_t digest = 0;
    for (int count = 1; count < 200; count += 3) {
        for (int index = 0; index < 200; ++index) {
            bytes[index] = (int8_t)(index % 50 - 30 + rank);
            halves[index] = (uint16_t)(index * 100 + rank);
        }
        MPI_Allreduce(MPI_IN_PLACE, bytes + 1, count, MPI_INT8_T, MPI_SUM, comm);
        MPI_Allreduce(MPI_IN_PLACE, halves + 1, count, MPI_UINT16_T, MPI_SUM, comm);
        digest = digest * 31 + digest_of(bytes, sizeof bytes) + digest_of(halves, sizeof halves);
    }
    say("sums %08x", digest);
}

/* Only the result has a derived type, which every component copies into rightly. */
static void pairs_into_a_vector(MPI_Comm comm) {
    struct Pair {
        short value;
        int index;
    };
    const struct Pair sent[2] = {{5, 50}, {1, 10}};
    struct Pair got[3] = {{0, 0}};
    struct Window window = make_window(comm);
    struct Pair* held = (struct Pair*)window.memory;
    held[0] = (struct Pair){3, 30};
    held[1] = (struct Pair){4, 40};
    MPI_Datatype strided = vector_of(2, 2, MPI_SHORT_INT);
    MPI_Win_fence(0, window.handle);
    MPI_Get_accumulate(sent, 2, MPI_SHORT_INT, got, 1, strided, 1 - rank, 0, 2, MPI_SHORT_INT, MPI_MAXLOC,
                       window.handle);
    MPI_Win_fence(0, window.handle);
    EXPECT(got[0].index == 30 && got[2].index == 40 && held[0].index == 50 && held[1].index == 40);
    MPI_Type_free(&strided);
    free_window(&window, comm);
}

/* Vectors that step back by more than a byte, or forward by one, decode as what they are. */
static void vectors(MPI_Comm comm) {
    (void)comm;
    MPI_Datatype types[] = {vector_of(4, -1, MPI_SHORT), vector_of(4, -2, MPI_BYTE),
                            vector_of(4, 1, MPI_BYTE)};
    for (int index = 0; index < 3; ++index) {
        int counts[3];
        int combiner = 0;
        MPI_Type_get_envelope(types[index], &counts[0], &counts[1], &counts[2], &combiner);
        EXPECT(combiner == MPI_COMBINER_VECTOR);
        MPI_Type_free(&types[index]);
    }
}

static void replace_in_pairs(MPI_Comm comm) {
    const int64_t sent[4] = {1, 2, 3, 4};
    int64_t found[4] = {0};
    struct Window window = make_window(comm);
    MPI_Datatype pair = vector_of(2, 1, MPI_INT64_T);
    MPI_Win_fence(0, window.handle);
    MPI_Get_accumulate(sent, 4, MPI_INT64_T, found, 4, MPI_INT64_T, 1 - rank, 0, 2, pair, MPI_REPLACE,
                       window.handle);
    MPI_Win_fence(0, window.handle);
    MPI_Get(found, 4, MPI_INT64_T, rank, 0, 4, MPI_INT64_T, window.handle);
    MPI_Win_fence(0, window.handle);
    EXPECT(memcmp(found, sent, sizeof sent) == 0);
    MPI_Type_free(&pair);
    free_window(&window, comm);
}

static void* lock_and_unlock(void* window) {
    const int64_t one = 1;
    for (int round = 0; round < 3000; ++round) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, *(MPI_Win*)window);
        MPI_Put(&one, 1, MPI_INT64_T, 0, 0, 1, MPI_INT64_T, *(MPI_Win*)window);
        MPI_Win_unlock(0, *(MPI_Win*)window);
    }
    raise_flag("unlocked");
    return NULL;
}

/* One thread flushes all targets while another's epochs come and go. */
static void flush_beside_unlock(MPI_Comm comm) {
    struct Window window = make_window(comm);
    if (rank == 0) {
        pthread_t other = 0;
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window.handle);
        pthread_create(&other, NULL, lock_and_unlock, &window.handle);
        do {
            for (int round = 0; round < 100; ++round) {
                MPI_Win_flush_all(window.handle);
            }
        } while (access("unlocked", F_OK) != 0);
        pthread_join(other, NULL);
        MPI_Win_unlock(1, window.handle);
    }
    free_window(&window, comm);
}

/* No message of the guard's may reach a receive that takes any. */
static void wildcard(MPI_Comm comm) {
    int got = -1;
    MPI_Status status;
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % ranks, 3, &got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG,
                 comm, &status);
    say("got %d with tag %d", got, status.MPI_TAG);
    repertoire(comm);
    int pending = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &pending, MPI_STATUS_IGNORE);
    EXPECT(!pending);
}

/* A parent and its child find each other on their node, and want no window there. */
static void neighbours(MPI_Comm comm) {
    MPI_Comm others = MPI_COMM_NULL;
    MPI_Comm family = MPI_COMM_NULL;
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_get_parent(&others);
    const int is_child = others != MPI_COMM_NULL;
    if (!is_child) {
        MPI_Comm_spawn(words[0], words + 1, 1, MPI_INFO_NULL, 0, comm, &others, MPI_ERRCODES_IGNORE);
    }
    MPI_Intercomm_merge(others, is_child, &family);
    MPI_Comm_split_type(family, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    int size = 0;
    MPI_Comm_size(node, &size);
    if (has_word("sharing")) {
        int* part = NULL;
        MPI_Win window = MPI_WIN_NULL;
        MPI_Aint bytes = 0;
        int unit = 0;
        MPI_Comm_set_errhandler(node, MPI_ERRORS_RETURN);
        const int code = MPI_Win_allocate_shared(4, 4, MPI_INFO_NULL, node, &part, &window);
        EXPECT(has_word("refused") ? code != MPI_SUCCESS : code == MPI_SUCCESS && size == 1);
        if (code == MPI_SUCCESS) {
            MPI_Win_shared_query(window, 0, &bytes, &unit, &part);
            MPI_Win_free(&window);
        }
    } else {
        EXPECT(size == 2);
    }
    MPI_Comm_free(&node);
    MPI_Comm_free(&family);
    MPI_Comm_disconnect(&others);
}

/* The first rank fails alone, at the point that a word names, and the job ends with the status that it chose.
 */
static void fails_alone(MPI_Comm comm) {
    MPI_Win window = MPI_WIN_NULL;
    void* memory = NULL;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    const MPI_Aint size = has_word("oversized") ? (MPI_Aint)1 << 44 : (rank == 0 ? -1 : 8);
    if (MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, comm, &memory, &window) != MPI_SUCCESS && rank == 0) {
        MPI_Abort(comm, 7);
    }
    await_flag("never");
}

PLAY(SCENE(repertoire), SCENE(errors), SCENE(one_variable), SCENE(election), SCENE(narrow_sums),
     SCENE(pairs_into_a_vector), SCENE(vectors), SCENE(flush_beside_unlock), SCENE(wildcard),
     SCENE(replace_in_pairs), SCENE(neighbours), SCENE(fails_alone))
