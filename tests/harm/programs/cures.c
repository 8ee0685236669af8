/* For each mend of what a call computes, a job that it acts in, and that is wrong without it. */
#include <complex.h>
#include <sys/mman.h>

#include "harm.h"

static int other(void) { return (rank + 1) % ranks; }

static void lone_window(MPI_Comm comm) {
    static _Thread_local int64_t cells[8];
    const int64_t sent[2] = {7, 8};
    int64_t got[3] = {0};
    MPI_Win window = MPI_WIN_NULL;
    MPI_Aint at = 2;
    MPI_Comm alone = MPI_COMM_NULL;
    MPI_Comm_split(comm, rank, 0, &alone);
    if (has_word("dynamic")) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, alone, &window);
        MPI_Win_attach(window, cells, sizeof cells);
        MPI_Get_address(cells + 2, &at);
    } else {
        MPI_Win_create(cells, sizeof cells, sizeof *cells, MPI_INFO_NULL, alone, &window);
    }
    void* base = NULL;
    const int* flavor = NULL;
    int found = 0;
    MPI_Win_get_attr(window, MPI_WIN_BASE, &base, &found);
    MPI_Win_get_attr(window, MPI_WIN_CREATE_FLAVOR, &flavor, &found);
    EXPECT(has_word("dynamic") ? *flavor == MPI_WIN_FLAVOR_DYNAMIC
                               : *flavor == MPI_WIN_FLAVOR_CREATE && base == cells);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Put(sent, 2, MPI_INT64_T, 0, at, 2, MPI_INT64_T, window);
    MPI_Win_flush(0, window);
    MPI_Fetch_and_op(sent, got, MPI_INT64_T, 0, at, MPI_SUM, window);
    MPI_Compare_and_swap(sent, got + 2, got + 1, MPI_INT64_T, 0, at, window);
    MPI_Win_flush(0, window);
    MPI_Rget(got + 2, 1, MPI_INT64_T, 0, at, 1, MPI_INT64_T, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT: MPI_Rget has started it */
    MPI_Win_unlock(0, window);
    EXPECT(cells[1] == 0 && cells[2] == 14 && cells[3] == 8 && got[0] == 7 && got[1] == 14 && got[2] == 14);
    if (has_word("dynamic")) {
        MPI_Win_detach(window, cells);
    }
    MPI_Win_free(&window);
    MPI_Comm_free(&alone);
}

static void empty_epoch(MPI_Comm comm) {
    struct Window window = make_window(comm);
    MPI_Win_start(MPI_GROUP_EMPTY, 0, window.handle);
    MPI_Win_complete(window.handle);
    MPI_Win_set_errhandler(window.handle, MPI_ERRORS_RETURN);
    EXPECT(!has_word("twice") || MPI_Win_complete(window.handle) != MPI_SUCCESS);
    free_window(&window, comm);
}

/* A program that has no window. */
static void reductions(MPI_Comm comm) {
    unsigned long high = rank == 0 ? ~7UL : 7;
    MPI_Offset offset = rank == 0 ? -1 : 4096;
    MPI_Allreduce(MPI_IN_PLACE, &high, 1, MPI_UNSIGNED_LONG, MPI_MAX, comm);
    MPI_Allreduce(MPI_IN_PLACE, &offset, 1, MPI_OFFSET, MPI_MAX, comm);
    EXPECT(high == ~7UL && offset == 4096);
}

static void highest_offset(MPI_Comm comm) {
    struct Window window = make_window(comm);
    const MPI_Offset sent = -1;
    MPI_Win_fence(0, window.handle);
    MPI_Accumulate(&sent, 1, MPI_OFFSET, other(), 0, 1, MPI_OFFSET, MPI_MAX, window.handle);
    MPI_Win_fence(0, window.handle);
    EXPECT(*(MPI_Offset*)window.memory == 0);
    free_window(&window, comm);
}

/* Long enough for the algorithms that keep the sum apart from both operands. */
static void sums_that_wrap(MPI_Comm comm) {
    enum { count = 100003 };
    static uint8_t bytes[2][count];
    static int16_t halves[2][count];
    MPI_Request request = MPI_REQUEST_NULL;
    for (int index = 0; index < count; ++index) {
        bytes[0][index] = 150;
        halves[0][index] = 30000;
    }
    MPI_Allreduce(bytes[0], bytes[1], count, MPI_UINT8_T, MPI_SUM, comm);
    MPI_Iallreduce(halves[0], halves[1], count, MPI_INT16_T, MPI_SUM, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    int differing = 0;
    for (int index = 0; index < count; ++index) {
        differing += bytes[1][index] != 44 || halves[1][index] != -5536;
    }
    EXPECT(differing == 0);
}

static void short_accumulates(MPI_Comm comm) {
    struct Cells {
        int truth;
        unsigned high;
        float complex number;
        int row[4];
    };
    const struct Cells sent = {3, 1U << 31U, 2 + 4 * I, {1, 2, 3, 4}};
    int got[8] = {0};
    struct Window window = make_window(comm);
    struct Cells* held = (struct Cells*)window.memory;
    *held = (struct Cells){6, 5, 1 + I, {10, 20, 30, 40}};
    const MPI_Aint at = window.start[other()];
    MPI_Datatype strided = vector_of(4, 2, MPI_INT);
    MPI_Win_fence(0, window.handle);
    MPI_Accumulate(&sent.truth, 1, MPI_INT, other(), at, 1, MPI_INT, MPI_LAND, window.handle);
    MPI_Accumulate(&sent.high, 1, MPI_UNSIGNED, other(), at + 4, 1, MPI_UNSIGNED, MPI_MAX, window.handle);
    MPI_Accumulate(&sent.number, 1, MPI_C_FLOAT_COMPLEX, other(), at + 8, 1, MPI_C_FLOAT_COMPLEX, MPI_SUM,
                   window.handle);
    MPI_Get_accumulate(sent.row, 4, MPI_INT, got, 1, strided, other(), at + 16, 4, MPI_INT, MPI_REPLACE,
                       window.handle);
    MPI_Win_fence(0, window.handle);
    EXPECT(held->truth == 1 && held->high == sent.high && held->number == 3 + 5 * I);
    EXPECT(held->row[3] == 4 && got[0] == 10 && got[6] == 40);
    MPI_Type_free(&strided);
    free_window(&window, comm);
}

/* With device_memory.c behind the guard, only the library's own copy can touch the operands. */
static void swaps(MPI_Comm comm) {
    const size_t page = 4096;
    int64_t* operands = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_Datatype type = has_word("narrow") ? MPI_INT16_T : MPI_INT64_T;
    const int target = has_word("self") ? rank : other();
    struct Window window = make_window(comm);
    *(int64_t*)window.memory = 6;
    operands[0] = 9;
    operands[1] = 6;
    MPI_Win_fence(0, window.handle);
    mprotect(operands, page, has_word("device") ? PROT_NONE : PROT_READ | PROT_WRITE);
    MPI_Compare_and_swap(operands, operands + 1, operands + 2, type, target, window.start[target],
                         window.handle);
    MPI_Win_fence(0, window.handle);
    mprotect(operands, page, PROT_READ);
    EXPECT(*(int64_t*)window.memory == 9 && operands[2] == 6);
    free_window(&window, comm);
    munmap(operands, page);
}

static void fetch_of_a_complex_sum(MPI_Comm comm) {
    struct Window window = make_window(comm);
    const float complex sent = 2 + 4 * I;
    float complex old = 0;
    *(float complex*)window.memory = 1 + I;
    MPI_Win_fence(0, window.handle);
    MPI_Fetch_and_op(&sent, &old, MPI_C_FLOAT_COMPLEX, other(), 0, MPI_SUM, window.handle);
    MPI_Win_fence(0, window.handle);
    EXPECT(*(float complex*)window.memory == 3 + 5 * I && old == 1 + I);
    free_window(&window, comm);
}

/* Three pairs, with the target's and the origin's each in a row or every other one, under each reduction. */
#define PAIRS(function, Value, pair)                                                                    \
    static void function(MPI_Comm comm) {                                                               \
        struct Pair {                                                                                   \
            Value value;                                                                                \
            int index;                                                                                  \
        } sent[6], got[6], *held = NULL;                                                                \
        struct Window window = make_window(comm);                                                       \
        MPI_Datatype types[] = {pair, vector_of(3, 1, pair), vector_of(3, 2, pair)};                    \
        const MPI_Op ops[] = {MPI_MAXLOC, MPI_MINLOC, MPI_REPLACE, MPI_NO_OP};                          \
        held = (struct Pair*)window.memory;                                                             \
        for (int turn = 0; turn < 3 * 3 * 4; ++turn) {                                                  \
            const int near = turn % 3, far = turn / 3 % 3, op = turn / 9;                               \
            const long near_step = near == 2 ? 2 : 1, far_step = far == 2 ? 2 : 1;                      \
            for (int index = 0; index < 6; ++index) {                                                   \
                sent[index] = (struct Pair){index / near_step == 1 ? 1 : 9, 70000 + index / near_step}; \
                held[index] = (struct Pair){5, 80000 + index};                                          \
                got[index] = (struct Pair){0, 0};                                                       \
            }                                                                                           \
            MPI_Win_fence(0, window.handle);                                                            \
            MPI_Get_accumulate(sent, near || (op == 3 && !far) ? 1 : 3, types[near], got, near ? 1 : 3, \
                               types[near], other(), window.start[other()], far ? 1 : 3, types[far],    \
                               ops[op], window.handle);                                                 \
            MPI_Win_fence(0, window.handle);                                                            \
            for (int index = 0; index < 3; ++index) {                                                   \
                const int is_taken = op == 2 || op == (index == 1);                                     \
                EXPECT(held[index * far_step].index ==                                                  \
                       (is_taken ? 70000 + index : 80000 + index * far_step));                          \
                EXPECT(got[index * near_step].index == 80000 + index * far_step);                       \
            }                                                                                           \
            EXPECT(held[far == 2 ? 1 : 3].value == 5);                                                  \
        }                                                                                               \
        MPI_Type_free(&types[1]);                                                                       \
        MPI_Type_free(&types[2]);                                                                       \
        free_window(&window, comm);                                                                     \
    }

PAIRS(short_pairs, short, MPI_SHORT_INT)
PAIRS(double_pairs, double, MPI_DOUBLE_INT)

static void pairs(MPI_Comm comm) {
    short_pairs(comm);
    double_pairs(comm);
}

static void refused_pairs(MPI_Comm comm) {
    struct Window window = make_window(comm);
    const int64_t sent[2] = {0};
    MPI_Datatype both = vector_of(2, 1, MPI_SHORT_INT);
    MPI_Win_set_errhandler(window.handle, MPI_ERRORS_RETURN);
    MPI_Win_fence(0, window.handle);
    EXPECT(MPI_Accumulate(sent, 1, both, other(), 0, 1, both, MPI_MAXLOC, window.handle) == MPI_ERR_TYPE);
    MPI_Win_fence(0, window.handle);
    MPI_Type_free(&both);
    free_window(&window, comm);
}

/* The origin's data starts behind its buffer, and the target's lower bound is not where its data is. */
static void odd_bounds(MPI_Comm comm) {
    struct Window window = make_window(comm);
    const int sent[] = {100, 100, 1, 2};
    const int length = 2;
    const MPI_Aint start = 8;
    MPI_Datatype late = MPI_DATATYPE_NULL;
    MPI_Datatype bounded = MPI_DATATYPE_NULL;
    MPI_Type_create_hindexed(1, &length, &start, MPI_INT, &late);
    MPI_Type_create_resized(late, 0, 8, &bounded);
    MPI_Type_commit(&late);
    MPI_Type_commit(&bounded);
    MPI_Win_fence(0, window.handle);
    MPI_Accumulate(sent, 1, late, other(), 0, 1, bounded, MPI_SUM, window.handle);
    MPI_Accumulate(NULL, 0, MPI_INT, other(), 64, 0, late, MPI_SUM, window.handle);
    MPI_Win_fence(0, window.handle);
    const int* held = (int*)window.memory;
    EXPECT(held[0] == 0 && held[2] == 1 && held[3] == 2);
    MPI_Type_free(&late);
    MPI_Type_free(&bounded);
    free_window(&window, comm);
}

static void backwards(MPI_Comm comm) {
    char got[6] = "";
    MPI_Datatype type = vector_of(5, -1, MPI_CHAR);
    MPI_Sendrecv(&"abcdefghij"[4], 1, type, rank, 0, got, 5, MPI_CHAR, rank, 0, comm, MPI_STATUS_IGNORE);
    EXPECT(strcmp(got, "edcba") == 0);
    MPI_Type_free(&type);
}

static void resized_to_strided(MPI_Comm comm) {
    struct Window window = make_window(comm);
    const int sent[8] = {1, 0, 2, 0, 3, 0, 4, 0};
    MPI_Datatype resized = MPI_DATATYPE_NULL;
    MPI_Datatype strided = vector_of(4, 3, MPI_INT);
    MPI_Type_create_resized(MPI_INT, 0, 8, &resized);
    MPI_Type_commit(&resized);
    MPI_Win_fence(0, window.handle);
    MPI_Put(sent, 4, resized, other(), 0, 1, strided, window.handle);
    MPI_Win_fence(0, window.handle);
    EXPECT(((int*)window.memory)[9] == 4);
    MPI_Type_free(&resized);
    MPI_Type_free(&strided);
    free_window(&window, comm);
}

static void without_locks(MPI_Comm comm) {
    MPI_Info info = MPI_INFO_NULL;
    MPI_Info_create(&info);
    MPI_Info_set(info, "no_locks", "true");
    struct Window window = make_window_with(comm, info);
    const int one = 1;
    int length = 0;
    int found = 0;
    MPI_Win_fence(0, window.handle);
    MPI_Accumulate(&one, 1, MPI_INT, other(), 0, 1, MPI_INT, MPI_SUM, window.handle);
    MPI_Win_fence(0, window.handle);
    MPI_Info_get_valuelen(info, "no_locks", &length, &found);
    EXPECT(*(int*)window.memory == 1 && found);
    MPI_Info_free(&info);
    free_window(&window, comm);
}

static void first_part(MPI_Comm comm) {
    MPI_Win window = MPI_WIN_NULL;
    void* base = NULL;
    MPI_Aint size = 0;
    int unit = 0;
    MPI_Win_allocate_shared(rank == 0 ? 0 : 64, 4 + 4 * rank, MPI_INFO_NULL, comm, &base, &window);
    MPI_Win_shared_query(window, MPI_PROC_NULL, &size, &unit, &base);
    EXPECT(size == 64 && unit == 8);
    MPI_Win_free(&window);
}

static void exact_parts(MPI_Comm comm) {
    MPI_Win window = MPI_WIN_NULL;
    MPI_Info info = MPI_INFO_NULL;
    char* base = NULL;
    MPI_Aint size = 0;
    int unit = 0;
    MPI_Info_create(&info);
    MPI_Info_set(info, "alloc_shared_noncontig", "true");
    const MPI_Aint wanted = has_word("whole_pages") ? 65536 : 12;
    MPI_Win_allocate_shared(wanted, 1, info, comm, &base, &window);
    base[wanted - 1] = (char)(rank + 1);
    MPI_Win_fence(0, window);
    MPI_Win_shared_query(window, other(), &size, &unit, &base);
    EXPECT(size == wanted && base[wanted - 1] == other() + 1);
    MPI_Win_free(&window);
    MPI_Info_free(&info);
}

static void no_dead_window(MPI_Comm comm) {
    enum { most = 2100 };
    static MPI_Comm hoard[most];
    int held = 0;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    while (held < most && MPI_Comm_dup(MPI_COMM_SELF, &hoard[held]) == MPI_SUCCESS) {
        ++held;
    }
    MPI_Win window = MPI_WIN_NULL;
    EXPECT(MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &window) != MPI_SUCCESS);
    while (held > 0) {
        MPI_Comm_free(&hoard[--held]);
    }
}

static void oversized(MPI_Comm comm) {
    MPI_Win window = MPI_WIN_NULL;
    void* base = NULL;
    int class = 0;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Error_class(MPI_Win_allocate_shared((MPI_Aint)1 << 44, 1, MPI_INFO_NULL, comm, &base, &window),
                    &class);
    EXPECT(class == MPI_ERR_NO_MEM);
}

static void resident_pages(MPI_Comm comm) {
    MPI_Win window = MPI_WIN_NULL;
    char* base = NULL;
    unsigned char resident = 0;
    MPI_Win_allocate_shared(1 << 22, 1, MPI_INFO_NULL, comm, &base, &window);
    mincore(base + (3 << 20) - (uintptr_t)base % 4096, 1, &resident);
    EXPECT(resident & 1U);
    MPI_Win_free(&window);
}

static void unaligned_base(MPI_Comm comm) {
    _Alignas(64) int cells[16] = {0};
    const int sent = 7;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_create(cells + 1, 8, 4, MPI_INFO_NULL, comm, &window);
    MPI_Win_fence(0, window);
    MPI_Put(&sent, 1, MPI_INT, other(), 0, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    EXPECT(cells[1] == 7);
}

static void fetch_of_a_pair(MPI_Comm comm) {
    struct Pair {
        short value;
        int index;
    } const sent = {1, 70000};
    struct Pair old = {0, 0};
    struct Window window = make_window(comm);
    *(struct Pair*)window.memory = (struct Pair){5, 80000};
    MPI_Win_fence(0, window.handle);
    MPI_Fetch_and_op(&sent, &old, MPI_SHORT_INT, other(), 0, MPI_MAXLOC, window.handle);
    MPI_Win_fence(0, window.handle);
    EXPECT(old.value == 5 && old.index == 80000);
    free_window(&window, comm);
}

static void long_fetch_of_pairs(MPI_Comm comm) {
    enum { count = 8000 };
    struct Pair {
        double value;
        int index;
    }* got = calloc(count, sizeof *got);
    struct Window window = make_window(comm);
    ((struct Pair*)window.memory)[count - 1].index = 42;
    MPI_Win_fence(0, window.handle);
    MPI_Get_accumulate(NULL, 0, MPI_DOUBLE_INT, got, count, MPI_DOUBLE_INT, other(), 0, count, MPI_DOUBLE_INT,
                       MPI_NO_OP, window.handle);
    MPI_Win_fence(0, window.handle);
    EXPECT(got[count - 1].index == 42);
    free_window(&window, comm);
    free(got);
}

PLAY(SCENE(lone_window), SCENE(empty_epoch), SCENE(reductions), SCENE(highest_offset), SCENE(sums_that_wrap),
     SCENE(short_accumulates), SCENE(swaps), SCENE(fetch_of_a_complex_sum), SCENE(pairs),
     SCENE(refused_pairs), SCENE(odd_bounds), SCENE(backwards), SCENE(resized_to_strided),
     SCENE(without_locks), SCENE(first_part), SCENE(exact_parts), SCENE(no_dead_window), SCENE(oversized),
     SCENE(resident_pages), SCENE(unaligned_base), SCENE(fetch_of_a_pair), SCENE(long_fetch_of_pairs))
