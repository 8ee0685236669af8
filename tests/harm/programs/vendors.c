/* Accumulates of pairs that have padding, unchecked locks, buffered messages, and reads as over NFS. */
#include "harm.h"

enum { count = 300 };

struct Wide {
    double value;
    int index;
};

struct Short {
    short value;
    int index;
};

/* The words choose the call. Rank 0 makes it towards each rank, and `strided` leaves every other pair out. */
static int reduce(const struct Window* window, int target, MPI_Datatype pair, const void* origin,
                  void* result) {
    MPI_Datatype own = has_word("strided") ? vector_of(count, 2, pair) : pair;
    const int copies = has_word("strided") ? 1 : count;
    const MPI_Aint start = window->start[target];
    MPI_Op op = has_word("replace") ? MPI_REPLACE : has_word("no_op") ? MPI_NO_OP : MPI_MAXLOC;
    MPI_Request request = MPI_REQUEST_NULL;
    int code = MPI_SUCCESS;
    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window->handle);
    if (has_word("request")) {
        code = MPI_Rget_accumulate(origin, copies, own, result, copies, own, target, start, count, pair, op,
                                   window->handle, &request);
    } else if (has_word("fetch")) {
        code = MPI_Get_accumulate(origin, copies, own, result, copies, own, target, start, count, pair, op,
                                  window->handle);
    } else {
        code = MPI_Accumulate(origin, copies, own, target, start, count, pair, op, window->handle);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT: the analyzer does not know the call that made it */
    MPI_Win_unlock(target, window->handle);
    if (own != pair) {
        MPI_Type_free(&own);
    }
    return code;
}

/* With `refused`, each call towards another rank must fail and change nothing. */
#define PAIRS(scene, Pair, type)                                                                     \
    static void scene(MPI_Comm comm) {                                                               \
        struct Window window = make_window(comm);                                                    \
        struct Pair* cells = (struct Pair*)window.memory;                                            \
        struct Pair origin[2 * count];                                                               \
        const size_t step = has_word("strided") ? 2 : 1;                                             \
        MPI_Win_set_errhandler(window.handle, MPI_ERRORS_RETURN);                                    \
        for (int at = 0; at < count; ++at) {                                                         \
            cells[at] = (struct Pair){(short)at, 0x11110000 + at};                                   \
            origin[at * step] = (struct Pair){(short)(at + 1), 0x22220000 + at};                     \
        }                                                                                            \
        MPI_Barrier(comm);                                                                           \
        for (int target = 0; rank == 0 && target < ranks; ++target) {                                \
            struct Pair result[2 * count] = {{0, 0}};                                                \
            const int code = reduce(&window, target, type, origin, result);                          \
            const int fetches = code == MPI_SUCCESS && (has_word("fetch") || has_word("request"));   \
            EXPECT(code == (target != 0 && has_word("refused") ? MPI_ERR_TYPE : MPI_SUCCESS));       \
            for (int at = 0; fetches && at < count; ++at) {                                          \
                EXPECT(result[at * step].value == at && result[at * step].index == 0x11110000 + at); \
            }                                                                                        \
        }                                                                                            \
        MPI_Barrier(comm);                                                                           \
        const int is_kept = has_word("no_op") || (rank != 0 && has_word("refused"));                 \
        for (int at = 0; at < count; ++at) {                                                         \
            EXPECT(cells[at].value == at + !is_kept);                                                \
            EXPECT(cells[at].index == (is_kept ? 0x11110000 : 0x22220000) + at);                     \
        }                                                                                            \
        free_window(&window, comm);                                                                  \
    }

PAIRS(wide_pairs, Wide, MPI_DOUBLE_INT)
PAIRS(short_pairs, Short, MPI_SHORT_INT)

/* The target stays outside MPI until the calls have returned. */
static void beside_a_busy_target(MPI_Comm comm) {
    struct Window window = make_window(comm);
    struct Wide origin[6] = {{1, 1}};
    struct Wide result[3];
    MPI_Datatype strided = vector_of(3, 2, MPI_DOUBLE_INT);
    MPI_Win_fence(0, window.handle);
    if (rank == 0) {
        MPI_Accumulate(origin, 1, strided, 1, window.start[1], 3, MPI_DOUBLE_INT, MPI_MAXLOC, window.handle);
        MPI_Get_accumulate(origin, 1, MPI_DOUBLE_INT, result, 1, MPI_DOUBLE_INT, 1, window.start[1], 1,
                           MPI_DOUBLE_INT, MPI_MAXLOC, window.handle);
        raise_flag("returned");
    }
    await_flag("returned");
    MPI_Win_fence(0, window.handle);
    MPI_Type_free(&strided);
    free_window(&window, comm);
}

/* With this on, threads that share a window crash now and then. */
static int frees_targets_early(void) {
    int unused = 0;
    int index = 0;
    int value = -1;
    MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
    MPI_T_init_thread(MPI_THREAD_MULTIPLE, &unused);
    EXPECT(MPI_T_cvar_get_index("MPIR_CVAR_CH4_RMA_MEM_EFFICIENT", &index) == MPI_SUCCESS);
    MPI_T_cvar_handle_alloc(index, NULL, &handle, &unused);
    MPI_T_cvar_read(handle, &value);
    MPI_T_cvar_handle_free(&handle);
    MPI_T_finalize();
    return value;
}

/* Each rank takes its neighbour's lock with the assertion, and then twice without. */
static void locks_after_nocheck(MPI_Comm comm) {
    struct Window window = make_window(comm);
    const int target = (rank + 1) % ranks;
    for (int round = 1; round <= (has_word("once") ? 1 : 3); ++round) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, round == 1 ? MPI_MODE_NOCHECK : 0, window.handle);
        MPI_Put(&round, 1, MPI_INT, target, window.start[target], 1, MPI_INT, window.handle);
        MPI_Win_unlock(target, window.handle);
    }
    MPI_Barrier(comm);
    say("holds %d", *(const int*)window.memory);
    free_window(&window, comm);
    EXPECT(!has_word("asks") || own_turn == 0 ||
           frees_targets_early() == 0); /* The second thread ends last. */
}

static char attached[1 << 19];
static char message[400000];

/* The receiver starts only when the sender is about to finalize. */
static void buffered_at_the_end(MPI_Comm comm) {
    if (rank == 0) {
        MPI_Buffer_attach(attached, sizeof attached);
        MPI_Bsend(message, sizeof message, MPI_BYTE, 1, 0, comm);
        raise_flag("sent");
    } else {
        await_flag("sent");
        usleep(100000);
        MPI_Recv(message, sizeof message, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE);
    }
}

static int send_and_detach(MPI_Comm self, int key, void* value, void* state) {
    (void)self, (void)key, (void)value, (void)state;
    void* buffer = NULL;
    int size = 0;
    MPI_Bsend(message, 8, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD);
    MPI_Recv(message, 8, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&buffer, &size);
    say("got back %d bytes, %s", size, buffer == attached ? "its own" : "not its own");
    return MPI_SUCCESS;
}

/* A library that cleans up inside MPI_Finalize must still find its buffer attached. */
static void buffered_inside_finalize(MPI_Comm comm) {
    (void)comm;
    int key = MPI_KEYVAL_INVALID;
    MPI_Buffer_attach(attached, sizeof attached);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, send_and_detach, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

/* ROMIO's driver for NFS reads the shared pointer in another way than the others. */
static void reads_in_order_over_nfs(MPI_Comm comm) {
    MPI_File file = MPI_FILE_NULL;
    MPI_Status status;
    int cells[2] = {1 << 20, 1};
    int found = 0;
    MPI_File_open(comm, "nfs:data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, rank * (MPI_Offset)sizeof cells, cells, 2, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(comm);
    MPI_File_sync(file);
    MPI_File_read_ordered(file, cells, 2, MPI_INT, &status);
    MPI_Get_count(&status, MPI_INT, &found);
    say("read %d", found);
    MPI_File_close(&file);
}

PLAY(SCENE(wide_pairs), SCENE(short_pairs), SCENE(beside_a_busy_target), SCENE(locks_after_nocheck),
     SCENE(buffered_at_the_end), SCENE(buffered_inside_finalize), SCENE(reads_in_order_over_nfs))
