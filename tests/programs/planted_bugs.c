/* Sits between the cases and a correct MPI, and plants the one bug that PLANTED_BUG names. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int planted(const char* name) {
    static const char* chosen;
    chosen = chosen != NULL ? chosen : getenv("PLANTED_BUG");
    return chosen != NULL && strcmp(chosen, name) == 0;
}

static int combiner_of(MPI_Datatype type) {
    int unused = 0;
    int combiner = 0;
    PMPI_Type_get_envelope(type, &unused, &unused, &unused, &combiner);
    return combiner;
}

static int size_of(MPI_Datatype type) {
    int size = 0;
    PMPI_Type_size(type, &size);
    return size;
}

/* Data movement */

static struct {
    const void* origin;
    int count, rank;
    MPI_Aint place;
    MPI_Win window;
} held;

static void send_held(void) {
    if (held.origin != NULL) {
        PMPI_Put(held.origin, held.count, MPI_INT, held.rank, held.place, held.count, MPI_INT, held.window);
        held.origin = NULL;
    }
}

static int holds_puts(void) {
    return planted("flush-skips-a-put") || planted("flush-local-keeps-the-buffer");
}

int MPI_Put(const void* origin, int count, MPI_Datatype type, int rank, MPI_Aint place, int target_count,
            MPI_Datatype target_type, MPI_Win window) {
    const int plain = type == MPI_INT && target_type == MPI_INT;
    if (plain && count > 1024 && count % 2 == 1 && planted("put-drops-an-odd-tail")) {
        target_count = --count;
    } else if (plain && planted("put-count-has-16-bits")) {
        target_count = count &= 0xffff;
    } else if (plain && count == 0 && planted("empty-put-writes")) {
        target_count = count = 1;
    } else if (type == MPI_BYTE && count % 4 == 3 && count > 3 && planted("put-rounds-to-words")) {
        target_count = count = count / 4 * 4;
    } else if (type == MPI_BYTE && place < 1 << 30 && planted("displacement-has-24-bits")) {
        place &= 0xffffff;
    } else if (rank == MPI_PROC_NULL && planted("proc-null-means-self")) {
        PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    } else if (combiner_of(target_type) == MPI_COMBINER_VECTOR && type == MPI_INT &&
               planted("vector-loses-its-stride")) {
        target_type = type;
        target_count = count;
    } else if (combiner_of(type) == MPI_COMBINER_HINDEXED && target_type == MPI_INT &&
               planted("true-lower-bound-ignored")) {
        type = target_type;
        count = target_count;
    } else if (plain && count == 20000 && holds_puts()) {
        held.origin = origin, held.count = count, held.rank = rank, held.place = place, held.window = window;
        return MPI_SUCCESS;
    }
    return PMPI_Put(origin, count, type, rank, place, target_count, target_type, window);
}

int MPI_Get(void* result, int count, MPI_Datatype type, int rank, MPI_Aint place, int target_count,
            MPI_Datatype target_type, MPI_Win window) {
    int self = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &self);
    if (rank == self && count == 100 && planted("get-from-self-does-nothing")) {
        return MPI_SUCCESS;
    }
    if (type == MPI_INT && target_type == MPI_INT && count == 33 && planted("get-overruns-its-buffer")) {
        target_count = ++count;
    }
    return PMPI_Get(result, count, type, rank, place, target_count, target_type, window);
}

int MPI_Rget(void* result, int count, MPI_Datatype type, int rank, MPI_Aint place, int target_count,
             MPI_Datatype target_type, MPI_Win window, MPI_Request* request) {
    if (combiner_of(type) == MPI_COMBINER_RESIZED && planted("rget-ignores-a-resized-extent")) {
        count *= size_of(type) / size_of(MPI_INT);
        type = MPI_INT;
    }
    return PMPI_Rget(result, count, type, rank, place, target_count, target_type, window, request);
}

/* Atomics */

int MPI_Accumulate(const void* origin, int count, MPI_Datatype type, int rank, MPI_Aint place,
                   int target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win window) {
    if (op == MPI_LXOR && type == MPI_SHORT && planted("lxor-is-bitwise")) {
        op = MPI_BXOR;
    } else if (op == MPI_MAX && type == MPI_UNSIGNED_SHORT && planted("max-is-signed")) {
        type = target_type = MPI_SHORT;
    } else if (op == MPI_SUM && type == MPI_INT64_T && planted("sum-has-no-carry")) {
        type = target_type = MPI_UINT32_T;
        target_count = count *= 2;
    } else if (op == MPI_PROD && type == MPI_C_DOUBLE_COMPLEX && planted("complex-product-by-parts")) {
        type = target_type = MPI_DOUBLE;
        target_count = count *= 2;
    } else if (op == MPI_MIN && type == MPI_FLOAT && planted("float-compared-as-bits")) {
        type = target_type = MPI_INT;
    } else if (op == MPI_MINLOC && type == MPI_2INT && planted("minloc-is-min")) {
        op = MPI_MIN, type = target_type = MPI_INT;
        target_count = count *= 2;
    } else if (op == MPI_SUM && type == MPI_INT && count == 1 && planted("accumulate-is-not-atomic")) {
        int value = 0;
        PMPI_Get(&value, 1, type, rank, place, 1, type, window);
        PMPI_Win_flush(rank, window);
        usleep(50);
        value += *(const int*)origin;
        PMPI_Put(&value, 1, type, rank, place, 1, type, window);
        return PMPI_Win_flush(rank, window);
    } else if (op == MPI_REPLACE && type == MPI_INT && count == 5000 &&
               planted("long-accumulate-is-overtaken")) {
        held.origin = origin, held.count = count, held.rank = rank, held.place = place, held.window = window;
        return MPI_SUCCESS;
    }
    return PMPI_Accumulate(origin, count, type, rank, place, target_count, target_type, op, window);
}

int MPI_Get_accumulate(const void* origin, int count, MPI_Datatype type, void* result, int result_count,
                       MPI_Datatype result_type, int rank, MPI_Aint place, int target_count,
                       MPI_Datatype target_type, MPI_Op op, MPI_Win window) {
    if (op == MPI_NO_OP && planted("no-op-replaces")) {
        op = MPI_REPLACE;
    } else if (target_type == MPI_INT && planted("result-type-ignored")) {
        result_type = target_type;
        result_count = target_count;
    }
    return PMPI_Get_accumulate(origin, count, type, result, result_count, result_type, rank, place,
                               target_count, target_type, op, window);
}

int MPI_Fetch_and_op(const void* origin, void* result, MPI_Datatype type, int rank, MPI_Aint place, MPI_Op op,
                     MPI_Win window) {
    if (op == MPI_BOR && planted("fetch-gives-the-new-value")) {
        PMPI_Accumulate(origin, 1, type, rank, place, 1, type, op, window);
        op = MPI_NO_OP;
    } else if (op == MPI_SUM && planted("fetch-and-add-in-two-steps")) {
        PMPI_Fetch_and_op(origin, result, type, rank, place, MPI_NO_OP, window);
        usleep(50);
        return PMPI_Accumulate(origin, 1, type, rank, place, 1, type, op, window);
    }
    return PMPI_Fetch_and_op(origin, result, type, rank, place, op, window);
}

int MPI_Compare_and_swap(const void* origin, const void* compared, void* result, MPI_Datatype type, int rank,
                         MPI_Aint place, MPI_Win window) {
    if (size_of(type) == 2 && planted("swap-without-compare")) {
        return PMPI_Fetch_and_op(origin, result, type, rank, place, MPI_REPLACE, window);
    }
    if (size_of(type) == 8 && planted("compare-has-32-bits")) {
        type = MPI_INT;
    }
    return PMPI_Compare_and_swap(origin, compared, result, type, rank, place, window);
}

/* Synchronization */

int MPI_Win_lock(int kind, int rank, int assertion, MPI_Win window) {
    return PMPI_Win_lock(
        planted("exclusive-is-shared") ? MPI_LOCK_SHARED : kind, rank,
        kind == MPI_LOCK_SHARED && planted("shared-takes-no-lock") ? MPI_MODE_NOCHECK : assertion, window);
}

int MPI_Win_lock_all(int assertion, MPI_Win window) {
    return PMPI_Win_lock_all(planted("lock-all-takes-no-lock") ? MPI_MODE_NOCHECK : assertion, window);
}

int MPI_Win_flush(int rank, MPI_Win window) {
    if (planted("flush-local-keeps-the-buffer")) {
        send_held();
    }
    return PMPI_Win_flush(rank, window);
}

int MPI_Win_flush_all(MPI_Win window) {
    send_held();
    return PMPI_Win_flush_all(window);
}

int MPI_Win_unlock_all(MPI_Win window) {
    send_held();
    return PMPI_Win_unlock_all(window);
}

int MPI_Win_fence(int assertion, MPI_Win window) {
    static int fences = 0;
    return ++fences % 2 == 0 && planted("closing-fence-does-not-wait") ? MPI_SUCCESS
                                                                       : PMPI_Win_fence(assertion, window);
}

static MPI_Win unfinished = MPI_WIN_NULL;

static void finish_exposure(void) {
    if (unfinished != MPI_WIN_NULL) {
        PMPI_Win_wait(unfinished);
        unfinished = MPI_WIN_NULL;
    }
}

int MPI_Win_post(MPI_Group group, int assertion, MPI_Win window) {
    finish_exposure();
    return PMPI_Win_post(group, assertion, window);
}

int MPI_Win_wait(MPI_Win window) {
    unfinished = planted("wait-returns-at-once") ? window : MPI_WIN_NULL;
    return unfinished == window ? MPI_SUCCESS : PMPI_Win_wait(window);
}

int MPI_Win_test(MPI_Win window, int* done) {
    const int code = PMPI_Win_test(window, done);
    if (!*done && planted("test-says-done")) {
        unfinished = window;
        *done = 1;
    }
    return code;
}

/* Geometry, attributes and resources */

int MPI_Win_create(void* base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm communicator,
                   MPI_Win* window) {
    if (planted("base-is-rounded-down")) {
        size += (MPI_Aint)base % 8;
        base = (char*)base - (MPI_Aint)base % 8;
    } else if (planted("everyone-gets-rank-0s-unit")) {
        PMPI_Bcast(&unit, 1, MPI_INT, 0, communicator);
    } else if (planted("window-leaks-a-descriptor")) {
        open("/dev/null", O_RDONLY);
    } else if (planted("window-leaks-a-mapping")) {
        static void* volatile mapping;
        mapping = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        (void)mapping;
    } else if (size > 200000 && planted("window-leaves-a-file")) {
        char path[64];
        snprintf(path, sizeof path, "/dev/shm/planted.%d", getpid());
        close(open(path, O_CREAT | O_RDWR, 0600));
    }
    return PMPI_Win_create(base, size, unit, info, communicator, window);
}

int MPI_Win_allocate_shared(MPI_Aint size, int unit, MPI_Info info, MPI_Comm communicator, void* base,
                            MPI_Win* window) {
    return PMPI_Win_allocate_shared(planted("shared-parts-are-padded") ? (size + 7) / 8 * 8 : size, unit,
                                    info, communicator, base, window);
}

int MPI_Win_shared_query(MPI_Win window, int rank, MPI_Aint* size, int* unit, void* base) {
    return PMPI_Win_shared_query(window,
                                 rank == MPI_PROC_NULL && planted("query-of-proc-null-is-rank-0") ? 0 : rank,
                                 size, unit, base);
}

int MPI_Win_get_group(MPI_Win window, MPI_Group* group) {
    return planted("group-is-the-worlds") ? PMPI_Comm_group(MPI_COMM_WORLD, group)
                                          : PMPI_Win_get_group(window, group);
}

int MPI_Win_call_errhandler(MPI_Win window, int code) {
    return planted("handler-is-not-called") ? MPI_SUCCESS : PMPI_Win_call_errhandler(window, code);
}

int MPI_Win_free(MPI_Win* window) {
    finish_exposure();
    if (planted("free-keeps-the-window")) {
        *window = MPI_WIN_NULL;
        return MPI_SUCCESS;
    }
    return PMPI_Win_free(window);
}
