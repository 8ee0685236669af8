/* Calls that a mend reroutes race, on the same cells of rank 0, against calls that it leaves alone. Each
 * adds 1. It prints how many updates were lost. Its arguments are "allocate" or "create", and a number of
 * turns. Ranks that spin on one core need a time slice for each message, so they also stop after 5 seconds.
 */
#include <mpi.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Pair {
    short value;
    int index;
};

struct Cells {
    int64_t wide;
    double real;
    struct Pair best;
    int16_t narrow;
};

static MPI_Win window;

/* The values are little-endian, so a narrow one is the start of a wide one. */
static void add_by_swap(MPI_Datatype type, MPI_Aint place) {
    for (int64_t guess = 0, old = 0;; guess = old) {
        const int64_t next = guess + 1;
        MPI_Compare_and_swap(&next, &guess, &old, type, 0, place, window);
        MPI_Win_flush(0, window);
        if (old == guess) {
            return;
        }
    }
}

/* Of two ranks that raise the pair from one value, only one sees that value. */
static void add_by_maxloc(void) {
    for (struct Pair seen = {0, 0}, raised = {0, 0}; seen.value + 1 != raised.value;) {
        raised.value = (short)(seen.value + 1);
        raised.index = 70000 + raised.value;
        MPI_Fetch_and_op(&raised, &seen, MPI_SHORT_INT, 0, offsetof(struct Cells, best), MPI_MAXLOC, window);
        MPI_Win_flush(0, window);
    }
}

static void take_turn(int rerouted) {
    static const struct Cells ones = {1, 1, {0, 0}, 1};
    double old = 0;
    if (rerouted) {
        add_by_swap(MPI_INT64_T, offsetof(struct Cells, wide));
        add_by_swap(MPI_INT16_T, offsetof(struct Cells, narrow));
        MPI_Fetch_and_op(&ones.real, &old, MPI_DOUBLE, 0, offsetof(struct Cells, real), MPI_SUM, window);
    } else {
        MPI_Fetch_and_op(&ones.wide, &old, MPI_INT64_T, 0, offsetof(struct Cells, wide), MPI_SUM, window);
        MPI_Accumulate(&ones.narrow, 1, MPI_INT16_T, 0, offsetof(struct Cells, narrow), 1, MPI_INT16_T,
                       MPI_SUM, window);
        MPI_Accumulate(&ones.real, 1, MPI_DOUBLE, 0, offsetof(struct Cells, real), 1, MPI_DOUBLE, MPI_SUM,
                       window);
    }
    MPI_Win_flush(0, window);
    add_by_maxloc();
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const int turns = (int)strtol(argv[2], NULL, 10);
    static struct Cells own;
    struct Cells* cells = &own;
    if (strcmp(argv[1], "create") == 0) {
        MPI_Win_create(cells, sizeof own, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    } else {
        MPI_Win_allocate(sizeof own, 1, MPI_INFO_NULL, MPI_COMM_WORLD, (void*)&cells, &window);
        *cells = own;
    }
    MPI_Win_lock_all(0, window);
    MPI_Win_sync(window);
    MPI_Barrier(MPI_COMM_WORLD);
    int total = 0;
    for (const double end = MPI_Wtime() + 5; total < turns && (total < 2 || MPI_Wtime() < end); ++total) {
        take_turn((total + rank) % 2);
    }
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Win_sync(window);
    if (rank == 0) {
        printf("lost %d wide, %d narrow, %g real, %d pairs\n", total - (int)cells->wide,
               total - cells->narrow, total - cells->real, total - cells->best.value);
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
