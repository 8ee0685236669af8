/* The calls whose cost is measured. Rank 0 calls, and rank 1 is its target. */
#pragma once

#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The calls that the guard hooks by name under some MPI. */
#define HOOKED(X)          \
    X(Win_allocate)        \
    X(Win_allocate_shared) \
    X(Win_create)          \
    X(Win_lock_all)        \
    X(Win_create_dynamic) X(Win_post) X(Win_start) X(Fetch_and_op) X(Get_accumulate) X(Rget) X(Type_vector)

enum Flavor { allocated, created, shared, dynamic };
enum Epoch { none, lock_all, both_ranks, posted };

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
        (void)window;                         \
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
FLUSHED(offset_max, MPI_Accumulate(sent, 1, MPI_OFFSET, 1, 0, 1, MPI_OFFSET, MPI_MAX, window))
FLUSHED(logical_and, MPI_Accumulate(sent, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_LAND, window))
CALL(unlink_refused, unlink("/proc/self"))
CALL(unlink_missing, unlink("/nonexistent/results/run.out"))
CALL(mkdir_existing, mkdir("/proc", 0700))
CALL(mkdir_missing, mkdir("/nonexistent/results/run.d", 0700))
/* NOLINTNEXTLINE: the request is started through a pointer */
CALL(rget, MPI_Request request; way->Rget(got, 1, row, 1, 0, 1, row, window, &request);
     MPI_Wait(&request, MPI_STATUS_IGNORE))
CALL(put_flush_all, MPI_Put(sent, 8, MPI_BYTE, 1, 0, 8, MPI_BYTE, window); MPI_Win_flush_all(window))
CALL(lock_put_unlock, MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window);
     MPI_Put(sent, 8, MPI_BYTE, 1, 0, 8, MPI_BYTE, window); MPI_Win_unlock(1, window))
CALL(post_start, way->Win_post(partner, 0, window); way->Win_start(partner, 0, window);
     MPI_Win_complete(window); MPI_Win_wait(window))
CALL(test, int done = 0; MPI_Win_test(window, &done))
CALL(vector_type, MPI_Datatype type; way->Type_vector(4, 1, 2, MPI_INT, &type); MPI_Type_free(&type))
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
static const struct Row rows[] = {
    ROW(put, lock_all, created), ROW(get, lock_all, created), ROW(put_flush_all, lock_all, created),
    ROW(accumulate, lock_all, shared), ROW(get_accumulate, lock_all, created),
    ROW(fetch_and_add, lock_all, created), ROW(atomic_read, lock_all, created), ROW(swap, lock_all, created),
    ROW(fetch_and_replace, lock_all, created), ROW(signed_max, lock_all, created),
    ROW(rget, lock_all, created), ROW(lock_put_unlock, none, created), ROW(post_start, both_ranks, created),
    ROW(test, posted, allocated), ROW(vector_type, none, allocated), ROW(make_and_free, both_ranks, dynamic),
    ROW(first_lock_all, both_ranks, created), ROW(unlink_refused, none, allocated),
    ROW(unlink_missing, none, allocated), ROW(mkdir_existing, none, allocated),
    ROW(mkdir_missing, none, allocated),
    /* These meet a defect of Debian's Open MPI or MPICH. */
    ROW(unsigned_max, lock_all, created), ROW(offset_max, lock_all, shared),
    ROW(logical_and, lock_all, created)};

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
    MPI_Type_contiguous(4, MPI_INT, &row);
    MPI_Type_commit(&row);
}

static int finish(void) {
    MPI_Type_free(&row);
    MPI_Group_free(&partner);
    MPI_Comm_free(&pair);
    return access("teardown begins", F_OK) == 0 ? 1 : MPI_Finalize(); /* a mark for strace */
}

/* The seconds for each call. */
static inline double burst(const struct Row* measured, const struct Way* way, int calls) {
    MPI_Barrier(pair);
    const double start = MPI_Wtime();
    for (int done = 0; done < calls && (rank == 0 || measured->epoch == both_ranks); ++done) {
        measured->call(way);
    }
    double seconds = (MPI_Wtime() - start) / calls;
    MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, pair);
    return seconds;
}

static inline int by_value(const void* left, const void* right) {
    return (*(const double*)left > *(const double*)right) - (*(const double*)left < *(const double*)right);
}
