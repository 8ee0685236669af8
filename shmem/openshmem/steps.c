/* What shmem/openshmem.cpp asks of OpenSHMEM. Each function names its calls to `step`, and gives the number
 * of wrong values, or a negative error code. */
#include <shmem.h>

typedef void Step(const char* call);
#define CALL(name, ...) (step(#name), name(__VA_ARGS__))

enum { cells = 4096, left_out = 1 << 30 };

int start(Step* step) {
    CALL(shmem_init);
    return 0;
}

int end(Step* step) {
    CALL(shmem_finalize);
    return 0;
}

static int neighbour(int distance) { return (shmem_my_pe() + shmem_n_pes() + distance) % shmem_n_pes(); }

int transfers(Step* step) {
    static long own[cells];
    static long found[cells];
    long* const heap = CALL(shmem_malloc, sizeof own);
    for (int cell = 0; cell < cells; ++cell) {
        own[cell] = 10L * cell + shmem_my_pe();
    }
    CALL(shmem_long_put, heap, own, cells, neighbour(1));
    CALL(shmem_barrier_all);
    CALL(shmem_long_get, found, heap, cells, neighbour(1));
    int wrong = 0;
    for (int cell = 0; cell < cells; ++cell) {
        wrong += found[cell] != own[cell] || heap[cell] != 10L * cell + neighbour(-1);
    }
    CALL(shmem_barrier_all);
    wrong += CALL(shmem_long_fadd, heap, 5, neighbour(1)) != own[0];
    wrong += CALL(shmem_long_cswap, heap + 1, own[1], -1, neighbour(1)) != own[1];
    CALL(shmem_barrier_all);
    wrong += heap[0] != neighbour(-1) + 5 || heap[1] != -1;
    CALL(shmem_free, heap);
    return wrong;
}

int narrow_swap(Step* step) {
    int* const heap = CALL(shmem_malloc, sizeof(int));
    *heap = 7;
    CALL(shmem_barrier_all);
    const int found = CALL(shmem_int_cswap, heap, 7, 9, neighbour(1));
    CALL(shmem_barrier_all);
    return found != 7 || *heap != 9;
}

int team_maximum(Step* step) {
#ifdef SHMEM_TEAM_INVALID
    long* const heap = CALL(shmem_malloc, 2 * sizeof(long));
    heap[0] = heap[1] = shmem_my_pe();
    CALL(shmem_barrier_all);
    const int code = CALL(shmem_long_max_reduce, SHMEM_TEAM_WORLD, heap, heap + 1, 1);
    return code != 0 ? -1 : heap[0] != shmem_n_pes() - 1;
#else
    (void)step;
    return left_out;
#endif
}
