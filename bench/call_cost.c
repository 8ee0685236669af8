/* usage, guarded: call_cost ROUNDS [PIECE OF A NAME]
 *
 * Prints for each call and round the seconds that it takes through the library's own entries, on a window
 * that they have made, and through the guard's. The two take turns in bursts of a millisecond, and a round
 * gives the median of its bursts. Rank 0 calls, and rank 1 is its target. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The calls that the guard hooks by name under some MPI. */
#define HOOKED(X)          \
    X(Win_allocate)        \
    X(Win_allocate_shared) \
    X(Win_create)          \
    X(Win_lock_all)        \
    X(Win_create_dynamic) X(Win_post) X(Win_start) X(Fetch_and_op) X(Get_accumulate) X(Rget) X(Type_vector)

enum Flavor { allocated, created, shared, dynamic };
enum Epoch { none, lock_all, both_ranks, posted };
enum { bursts = 9 };

static const char* const flavor_names[] = {"allocated", "created", "shared", "dynamic"};

struct Way {
#define MEMBER(name) __typeof__(MPI_##name)*(name);
    HOOKED(MEMBER)
    int is_guarded;
    enum Flavor flavor;
    MPI_Win window;
};

static int rank;
static MPI_Comm pair;
static MPI_Group partner;
static MPI_Datatype row;
static int64_t sent[8];
static int64_t got[8];

static MPI_Win make_window(const struct Way* way) {
    static _Alignas(4096) char memory[2][4096];
    MPI_Win window = MPI_WIN_NULL;
    void* base = NULL;
    /* librmaguard.so is in both ways, and reads this at each window. */
    setenv("RMAGUARD_DISABLE", way->is_guarded ? "" : "unique-names", 1);
    if (way->flavor == created) {
        way->Win_create(memory[way->is_guarded], 256, 1, MPI_INFO_NULL, pair, &window);
    } else if (way->flavor == dynamic) {
        way->Win_create_dynamic(MPI_INFO_NULL, pair, &window);
    } else {
        (way->flavor == shared ? way->Win_allocate_shared : way->Win_allocate)(256, 1, MPI_INFO_NULL, pair,
                                                                               &base, &window);
    }
    return window;
}

#define CALL(name, ...)                       \
    static void name(const struct Way* way) { \
        MPI_Win window = way->window;         \
        __VA_ARGS__;                          \
    }
#define FLUSHED(name, ...) CALL(name, __VA_ARGS__; MPI_Win_flush(1, window))

FLUSHED(put, MPI_Put(sent, 8, MPI_BYTE, 1, 0, 8, MPI_BYTE, window))
FLUSHED(get, MPI_Get(got, 8, MPI_BYTE, 1, 0, 8, MPI_BYTE, window))
FLUSHED(accumulate, MPI_Accumulate(sent, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_SUM, window))
FLUSHED(get_accumulate,
        way->Get_accumulate(sent, 1, MPI_INT, got, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_SUM, window))
FLUSHED(fetch_and_add, way->Fetch_and_op(sent, got, MPI_LONG, 1, 0, MPI_SUM, window))
FLUSHED(atomic_read, way->Fetch_and_op(sent, got, MPI_LONG, 1, 0, MPI_NO_OP, window))
FLUSHED(fetch_and_replace, way->Fetch_and_op(sent, got, MPI_LONG, 1, 0, MPI_REPLACE, window))
FLUSHED(signed_max, MPI_Accumulate(sent, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_MAX, window))
FLUSHED(swap, MPI_Compare_and_swap(sent, sent + 1, got, MPI_INT, 1, 0, window))
FLUSHED(unsigned_max, MPI_Accumulate(sent, 1, MPI_UNSIGNED, 1, 0, 1, MPI_UNSIGNED, MPI_MAX, window))
/* NOLINTNEXTLINE: the request is started through a pointer */
CALL(rget, MPI_Request request; way->Rget(got, 1, row, 1, 0, 1, row, window, &request);
     MPI_Wait(&request, MPI_STATUS_IGNORE))
CALL(put_flush_all, MPI_Put(sent, 8, MPI_BYTE, 1, 0, 8, MPI_BYTE, window); MPI_Win_flush_all(window))
CALL(lock_put_unlock, MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window);
     MPI_Put(sent, 8, MPI_BYTE, 1, 0, 8, MPI_BYTE, window); MPI_Win_unlock(1, window))
CALL(post_start, way->Win_post(partner, 0, window); way->Win_start(partner, 0, window);
     MPI_Win_complete(window); MPI_Win_wait(window))
CALL(test, int done = 0; MPI_Win_test(window, &done))
CALL(vector_type, MPI_Datatype type; (void)window; way->Type_vector(4, 1, 2, MPI_INT, &type);
     MPI_Type_free(&type))
CALL(make_and_free, window = make_window(way); MPI_Win_free(&window))
CALL(first_lock_all, window = make_window(way); way->Win_lock_all(0, window); MPI_Win_unlock_all(window);
     MPI_Win_free(&window))

struct Row {
    const char* name;
    void (*call)(const struct Way*);
    enum Epoch epoch;
    enum Flavor last_flavor;
};

#define ROW(name, epoch, last_flavor) \
    { #name, name, epoch, last_flavor }
static const struct Row rows[] = {ROW(put, lock_all, created),
                                  ROW(get, lock_all, created),
                                  ROW(put_flush_all, lock_all, created),
                                  ROW(accumulate, lock_all, created),
                                  ROW(get_accumulate, lock_all, created),
                                  ROW(fetch_and_add, lock_all, created),
                                  ROW(atomic_read, lock_all, created),
                                  ROW(swap, lock_all, created),
                                  ROW(fetch_and_replace, lock_all, created),
                                  ROW(signed_max, lock_all, created),
                                  ROW(rget, lock_all, created),
                                  ROW(lock_put_unlock, none, created),
                                  ROW(post_start, both_ranks, created),
                                  ROW(test, posted, allocated),
                                  ROW(vector_type, none, allocated),
                                  ROW(make_and_free, both_ranks, dynamic),
                                  ROW(first_lock_all, both_ranks, created),
                                  ROW(unsigned_max, lock_all, created)};

/* The seconds for each call. */
static double burst(const struct Row* measured, const struct Way* way, int calls) {
    MPI_Barrier(pair);
    const double start = MPI_Wtime();
    for (int done = 0; done < calls && (rank == 0 || measured->epoch == both_ranks); ++done) {
        measured->call(way);
    }
    double seconds = (MPI_Wtime() - start) / calls;
    MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, pair);
    return seconds;
}

static void open_epoch(const struct Row* measured, struct Way* way) {
    way->window = make_window(way);
    if (measured->epoch == lock_all) {
        MPI_Win_lock_all(0, way->window);
    } else if (measured->epoch == posted && rank == 0) {
        way->Win_post(partner, 0, way->window);
    }
}

static void close_epoch(const struct Row* measured, struct Way* way) {
    if (measured->epoch == lock_all) {
        MPI_Win_unlock_all(way->window);
    } else if (measured->epoch == posted && rank == 0) {
        MPI_Win_wait(way->window);
    } else if (measured->epoch == posted) {
        way->Win_start(partner, 0, way->window);
        MPI_Win_complete(way->window);
    }
    MPI_Win_free(&way->window);
}

static int by_value(const void* left, const void* right) {
    return (*(const double*)left > *(const double*)right) - (*(const double*)left < *(const double*)right);
}

/* Where a window lies in memory changes its speed, so each round makes both anew, in turns. */
static void measure_round(const struct Row* measured, struct Way ways[2], int round) {
    double seconds[2][bursts];
    open_epoch(measured, &ways[round % 2]);
    open_epoch(measured, &ways[1 - round % 2]);
    burst(measured, &ways[0], 2);
    burst(measured, &ways[1], 2);
    const int calls = 1 + (int)(1e-3 / burst(measured, &ways[0], 8));
    for (int turn = 0; turn < 2 * bursts; ++turn) {
        const int way = (turn + round) % 2;
        seconds[way][turn / 2] = burst(measured, &ways[way], calls);
    }
    for (int way = 0; way < 2; ++way) {
        close_epoch(measured, &ways[way]);
        qsort(seconds[way], bursts, sizeof(double), by_value);
    }
    int world_rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    if (world_rank == 0) {
        printf("%s/%s %.12f %.12f\n", measured->name, flavor_names[ways[0].flavor], seconds[0][bursts / 2],
               seconds[1][bursts / 2]);
    }
}

/* More ranks than two measure in pairs, and so crowd the node. */
static void form_pairs(void) {
    MPI_Group both = MPI_GROUP_NULL;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &pair);
    rank %= 2;
    const int other = 1 - rank;
    MPI_Comm_group(pair, &both);
    MPI_Group_incl(both, 1, &other, &partner);
    MPI_Group_free(&both);
}

/* A flavor that this MPI cannot make here, as a shared window across hosts, is left out. */
static int can_make(const struct Way* way) {
    MPI_Comm node = MPI_COMM_NULL;
    int neighbours = 0;
    MPI_Comm_split_type(pair, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);
    MPI_Comm_set_errhandler(pair, MPI_ERRORS_RETURN);
    MPI_Win window = way->flavor != shared || neighbours == 2 ? make_window(way) : MPI_WIN_NULL;
    MPI_Comm_set_errhandler(pair, MPI_ERRORS_ARE_FATAL);
    return window != MPI_WIN_NULL && MPI_Win_free(&window) == MPI_SUCCESS;
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    form_pairs();
    MPI_Type_contiguous(4, MPI_INT, &row);
    MPI_Type_commit(&row);
    Dl_info found;
    dladdr(dlsym(RTLD_DEFAULT, "PMPI_Put"), &found); /* The guard has no hook on this one. */
    void* library = dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    struct Way ways[2] = {{0}, {.is_guarded = 1}};
#define FIND(name) ways[0].name = dlsym(library, "MPI_" #name), ways[1].name = MPI_##name;
    HOOKED(FIND)
    if (ways[0].Win_create == ways[1].Win_create) {
        fputs("this job is not guarded\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    for (enum Flavor flavor = allocated; flavor <= dynamic; ++flavor) {
        ways[0].flavor = ways[1].flavor = flavor;
        const size_t count = can_make(&ways[1]) ? sizeof rows / sizeof *rows : 0;
        for (const struct Row* measured = rows; measured < rows + count; ++measured) {
            const int is_wanted =
                flavor <= measured->last_flavor && (argc < 3 || strstr(measured->name, argv[2]) != NULL);
            for (long round = 0; is_wanted && round < strtol(argv[1], NULL, 10); ++round) {
                measure_round(measured, ways, (int)round);
            }
        }
    }
    MPI_Type_free(&row);
    MPI_Group_free(&partner);
    MPI_Comm_free(&pair);
    return MPI_Finalize();
}
