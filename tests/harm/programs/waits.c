/* Rank 0 makes calls that need nobody, while the last rank computes until it is through. */
#include "harm.h"

static struct Window window;
static int64_t buffer[4096];

static int busy_rank(void) { return ranks - 1; }

/* Returns whether this is the rank that acts. */
static int others_compute(MPI_Comm comm) {
    MPI_Barrier(comm);
    if (rank == busy_rank()) {
        raise_flag("computes");
        await_flag("through");
    } else if (rank == 0) {
        await_flag("computes");
    }
    return rank == 0;
}

/* A first transfer connects the ranks, and may wait for that. */
static void open_epoch(MPI_Comm comm, int assertion) {
    window = make_window(comm);
    MPI_Win_lock_all(assertion, window.handle);
    if (rank == 0) {
        MPI_Get(buffer, 1, MPI_INT64_T, busy_rank(), window.start[busy_rank()], 1, MPI_INT64_T,
                window.handle);
        MPI_Win_flush(busy_rank(), window.handle);
    }
}

static void close_epoch(MPI_Comm comm) {
    MPI_Win_unlock_all(window.handle);
    free_window(&window, comm);
}

static void request_of_a_derived_type(MPI_Comm comm) {
    open_epoch(comm, 0);
    ((int64_t*)window.memory)[6] = 42;
    MPI_Win_sync(window.handle);
    MPI_Datatype type = vector_of(4, has_word("strided") ? 2 : 1, MPI_INT64_T);
    if (others_compute(comm)) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Rget(buffer, 4, MPI_INT64_T, busy_rank(), has_word("strided") ? 0 : 24, 1, type, window.handle,
                 &request);
        raise_flag("through");
        MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT: MPI_Rget has started it */
        EXPECT(buffer[3] == 42);
    }
    MPI_Type_free(&type);
    close_epoch(comm);
}

static void put_with_gaps(MPI_Comm comm) {
    open_epoch(comm, 0);
    MPI_Datatype type = vector_of(4, 2, MPI_INT64_T);
    buffer[6] = 42;
    if (others_compute(comm)) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Rput(buffer, 1, type, busy_rank(), 0, 4, MPI_INT64_T, window.handle, &request);
        raise_flag("through");
        MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT: MPI_Rput has started it */
        MPI_Win_flush(busy_rank(), window.handle);
        MPI_Get(buffer, 1, MPI_INT64_T, busy_rank(), 24, 1, MPI_INT64_T, window.handle);
        MPI_Win_flush(busy_rank(), window.handle);
        EXPECT(buffer[0] == 42);
    }
    MPI_Type_free(&type);
    close_epoch(comm);
}

/* A put may be shorter than its target's type, and a struct without gaps needs no flush. */
static void puts_that_are_right(MPI_Comm comm) {
    open_epoch(comm, 0);
    MPI_Datatype types[] = {vector_of(8, 2, MPI_INT64_T), MPI_DATATYPE_NULL};
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_INT64_T, MPI_DOUBLE},
                           types + 1);
    MPI_Type_commit(types + 1);
    memset(buffer, 1, 8 * sizeof *buffer);
    if (others_compute(comm)) {
        MPI_Request requests[2];
        MPI_Rput(buffer, 1, types[1], busy_rank(), 256, 1, types[1], window.handle, requests);
        MPI_Rput(buffer, 4, MPI_INT64_T, busy_rank(), 0, 1, types[0], window.handle, requests + 1);
        raise_flag("through");
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* NOLINT: MPI_Rput has started them */
        MPI_Win_flush(busy_rank(), window.handle);
        MPI_Get(buffer, 1, MPI_INT64_T, busy_rank(), 64, 1, MPI_INT64_T, window.handle);
        MPI_Win_flush(busy_rank(), window.handle);
        EXPECT(buffer[0] == 0);
    }
    MPI_Type_free(types);
    MPI_Type_free(types + 1);
    close_epoch(comm);
}

static void puts_and_gets(MPI_Comm comm) {
    open_epoch(comm, has_word("nocheck") ? MPI_MODE_NOCHECK : 0);
    if (others_compute(comm)) {
        MPI_Put(buffer, 2, MPI_INT64_T, busy_rank(), 0, 2, MPI_INT64_T, window.handle);
        MPI_Get(buffer + 8, 2, MPI_INT64_T, busy_rank(), 64, 2, MPI_INT64_T, window.handle);
        raise_flag("through");
    }
    close_epoch(comm);
}

/* Far more requests than any limit, but never many at a time. Their target is the rank itself. */
static void many_requests(MPI_Comm comm) {
    open_epoch(comm, 0);
    if (others_compute(comm)) {
        MPI_Request requests[200];
        MPI_Get(buffer + 1000, 1, MPI_INT64_T, busy_rank(), 0, 1, MPI_INT64_T, window.handle);
        for (int batch = 0; batch < 20; ++batch) {
            for (int index = 0; index < 200; ++index) {
                MPI_Rget(buffer + index, 1, MPI_INT64_T, 0, 0, 1, MPI_INT64_T, window.handle,
                         &requests[index]);
            }
            MPI_Waitall(200, requests, MPI_STATUSES_IGNORE); /* NOLINT: MPI_Rget has started them */
        }
        raise_flag("through");
    }
    close_epoch(comm);
}

static void fetch_under_exclusive_lock(MPI_Comm comm) {
    window = make_window(comm);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, busy_rank(), 0, window.handle);
        MPI_Fetch_and_op(buffer, buffer + 1, MPI_INT64_T, busy_rank(), 0, MPI_SUM, window.handle);
        MPI_Win_flush(busy_rank(), window.handle);
    }
    if (others_compute(comm)) {
        MPI_Fetch_and_op(buffer, buffer + 1, MPI_INT64_T, busy_rank(), 0, MPI_SUM, window.handle);
        MPI_Fetch_and_op(buffer, buffer + 2, MPI_INT64_T, busy_rank(), 0, MPI_SUM, window.handle);
        raise_flag("through");
        MPI_Win_unlock(busy_rank(), window.handle);
    }
    free_window(&window, comm);
}

/* Locks the busy rank, and then has an epoch with the middle one. */
static void two_locks(MPI_Comm comm) {
    const int assertion = has_word("nocheck") ? MPI_MODE_NOCHECK : 0;
    window = make_window(comm);
    if (rank == 0 && assertion == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, busy_rank(), 0, window.handle);
        MPI_Win_flush(busy_rank(), window.handle);
    }
    if (others_compute(comm)) {
        if (assertion != 0) {
            MPI_Win_lock(MPI_LOCK_SHARED, busy_rank(), assertion, window.handle);
        }
        MPI_Win_lock(MPI_LOCK_SHARED, 1, assertion, window.handle);
        MPI_Put(buffer, 1, MPI_INT64_T, busy_rank(), 0, 1, MPI_INT64_T, window.handle);
        MPI_Put(buffer, 1, MPI_INT64_T, 1, 0, 1, MPI_INT64_T, window.handle);
        MPI_Win_unlock(1, window.handle);
        raise_flag("through");
        MPI_Win_unlock(busy_rank(), window.handle);
    }
    free_window(&window, comm);
}

/* What is local by the standard, or in every library. */
static void local_calls(MPI_Comm comm) {
    window = make_window(comm);
    MPI_Group partner = group_of(busy_rank() - rank, comm);
    const int assertion = has_word("nocheck") ? MPI_MODE_NOCHECK : 0;
    if (others_compute(comm)) {
        MPI_Datatype backwards = vector_of(4, -1, MPI_BYTE);
        MPI_Type_free(&backwards);
        MPI_Win_post(partner, assertion, window.handle);
        for (int round = 0, done = 0; round < 3000; ++round) {
            MPI_Win_test(window.handle, &done);
            EXPECT(!done);
        }
        raise_flag("through");
        MPI_Win_wait(window.handle);
    } else {
        MPI_Win_start(partner, assertion, window.handle);
        MPI_Win_complete(window.handle);
    }
    MPI_Group_free(&partner);
    free_window(&window, comm);
}

/* Here the origin computes, before its flush. It must not hold the target's lock for accumulates meanwhile.
 */
static void origin_computes(MPI_Comm comm) {
    const unsigned one = 1;
    unsigned old = 0;
    open_epoch(comm, 0);
    MPI_Barrier(comm);
    if (rank == 1) {
        MPI_Accumulate(&one, 1, MPI_UNSIGNED, 0, 0, 1, MPI_UNSIGNED, has_word("max") ? MPI_MAX : MPI_SUM,
                       window.handle);
        raise_flag("computes");
        await_flag("through");
    } else if (rank == 2) {
        await_flag("computes");
        MPI_Fetch_and_op(&one, &old, MPI_UNSIGNED, 0, 8, MPI_SUM, window.handle);
        MPI_Win_flush(0, window.handle);
        raise_flag("through");
    }
    MPI_Barrier(comm);
    close_epoch(comm);
}

PLAY(SCENE(request_of_a_derived_type), SCENE(put_with_gaps), SCENE(puts_that_are_right), SCENE(puts_and_gets),
     SCENE(many_requests), SCENE(fetch_under_exclusive_lock), SCENE(two_locks), SCENE(local_calls),
     SCENE(origin_computes))
