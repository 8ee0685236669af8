/* For each mend of when things complete, a job that it acts in, and that is wrong or hangs without it. */
#include "harm.h"

static int other(void) { return (rank + 1) % ranks; }

/* A wait that returns before the origin has even started is early for certain. */
static void second_unchecked_post(MPI_Comm comm) {
    struct Window window = make_window(comm);
    MPI_Group partner = group_of(other(), comm);
    for (int round = 0; round < 3; ++round) {
        int done = 0;
        if (rank == 0) {
            MPI_Win_post(partner, MPI_MODE_NOCHECK, window.handle);
            MPI_Win_test(window.handle, &done);
        }
        EXPECT(!done);
        MPI_Barrier(comm);
        if (rank == 0) {
            MPI_Win_wait(window.handle);
        } else {
            MPI_Win_start(partner, MPI_MODE_NOCHECK, window.handle);
            MPI_Win_complete(window.handle);
        }
    }
    MPI_Group_free(&partner);
    free_window(&window, comm);
}

static void long_unchecked_puts(MPI_Comm comm) {
    static char sent[window_bytes];
    struct Window window = make_window(comm);
    memset(sent, 1, sizeof sent);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, other(), MPI_MODE_NOCHECK, window.handle);
    MPI_Put(sent, 8, MPI_BYTE, other(), 0, 8, MPI_BYTE, window.handle);
    MPI_Put(sent, 1 << 16, MPI_BYTE, other(), 8, 1 << 16, MPI_BYTE, window.handle);
    MPI_Win_unlock(other(), window.handle);
    MPI_Barrier(comm);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window.handle);
    MPI_Put(sent, 1 << 15, MPI_BYTE, other(), 3 << 15, 1 << 15, MPI_BYTE, window.handle);
    MPI_Put(sent, 1, MPI_BYTE, rank, (3 << 15) - 1, 1, MPI_BYTE, window.handle);
    MPI_Win_unlock_all(window.handle);
    MPI_Barrier(comm);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window.handle);
    EXPECT(window.memory[0] == 1 && window.memory[1 << 16] == 1 && window.memory[window_bytes - 1] == 1);
    MPI_Win_unlock(rank, window.handle);
    free_window(&window, comm);
}

static void overlapping_locks(MPI_Comm comm) {
    struct Window window = make_window(comm);
    int got[2] = {1, 1};
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window.handle);
        MPI_Win_lock(MPI_LOCK_SHARED, 2, 0, window.handle);
        MPI_Get(got, 1, MPI_INT, 1, 0, 1, MPI_INT, window.handle);
        MPI_Get(got + 1, 1, MPI_INT, 2, 0, 1, MPI_INT, window.handle);
        MPI_Win_unlock(1, window.handle);
        MPI_Win_unlock(2, window.handle);
        EXPECT(got[0] == 0 && got[1] == 0);
    }
    free_window(&window, comm);
}

/* The target is late to serve the get, so a flush that does not wait finds the buffer as it was. */
static void flush_of_all(MPI_Comm comm) {
    struct Window window = make_window(comm);
    int got = -1;
    MPI_Win_lock(MPI_LOCK_SHARED, other(), 0, window.handle);
    MPI_Barrier(comm);
    if (rank == 0) {
        await_flag("computes");
        MPI_Get(&got, 1, MPI_INT, 1, window.start[1], 1, MPI_INT, window.handle);
        raise_flag("started");
        MPI_Win_flush_all(window.handle);
        EXPECT(got == 0);
    } else {
        raise_flag("computes");
        await_flag("started");
    }
    MPI_Win_unlock(other(), window.handle);
    free_window(&window, comm);
}

/* Rank 1 can only go on once rank 0, which polls, has taken its message. */
static void polling(MPI_Comm comm) {
    struct Window window = make_window(comm);
    MPI_Group partner = group_of(other(), comm);
    const int one = 1;
    const int tests = has_word("test");
    int seen = 0;
    tests ? MPI_Win_post(rank == 0 ? partner : MPI_GROUP_EMPTY, 0, window.handle)
          : MPI_Win_lock_all(0, window.handle);
    if (rank == 0) {
        MPI_Request request = MPI_REQUEST_NULL;
        int message = 0;
        MPI_Irecv(&message, 1, MPI_INT, 1, 0, comm, &request);
        raise_flag("polls");
        /* Without progress the message is never taken, however long it has been there. */
        for (int polls_after_send = 0; !seen; polls_after_send += access("sends", F_OK) == 0) {
            tests ? MPI_Win_test(window.handle, &seen)
                  : MPI_Fetch_and_op(NULL, &seen, MPI_INT, 0, 0, MPI_NO_OP, window.handle);
            tests ? 0 : MPI_Win_flush(0, window.handle);
            EXPECT(message != 0 || polls_after_send < 100000);
        }
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        MPI_Request request = MPI_REQUEST_NULL;
        await_flag("polls");
        MPI_Issend(&one, 1, MPI_INT, 0, 0, comm, &request);
        raise_flag("sends");
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (tests) {
            MPI_Win_start(partner, 0, window.handle);
            MPI_Win_complete(window.handle);
            MPI_Win_wait(window.handle);
        } else {
            MPI_Accumulate(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_REPLACE, window.handle);
        }
    }
    tests ? 0 : MPI_Win_unlock_all(window.handle);
    MPI_Group_free(&partner);
    free_window(&window, comm);
}

static void thousands_of_requests(MPI_Comm comm) {
    enum { count = 8000 };
    static MPI_Request requests[count];
    static int numbers[count];
    struct Window window = make_window(comm);
    MPI_Win_lock_all(0, window.handle);
    for (int index = 0; index < count; ++index) {
        numbers[index] = index;
        MPI_Rput(&numbers[index], 1, MPI_INT, other(), window.start[other()] + 4L * index, 1, MPI_INT,
                 window.handle, &requests[index]);
    }
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE); /* NOLINT: MPI_Rput has started them */
    MPI_Win_flush_all(window.handle);
    MPI_Barrier(comm);
    MPI_Win_sync(window.handle);
    EXPECT(memcmp(window.memory, numbers, sizeof numbers) == 0);
    MPI_Win_unlock_all(window.handle);
    free_window(&window, comm);
}

static void strided_request(MPI_Comm comm) {
    struct Window window = make_window(comm);
    int got[8] = {0};
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Datatype strided = vector_of(4, 2, MPI_INT);
    ((int*)window.memory)[6] = 42;
    MPI_Barrier(comm);
    MPI_Win_lock_all(0, window.handle);
    MPI_Rget(got, 1, strided, other(), window.start[other()], 1, strided, window.handle, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT: MPI_Rget has started it */
    EXPECT(got[6] == 42);
    MPI_Win_unlock_all(window.handle);
    MPI_Type_free(&strided);
    free_window(&window, comm);
}

static void fetch_then_accumulate(MPI_Comm comm) {
    struct Window window = make_window(comm);
    const int64_t one = 1;
    const int64_t ten = 10;
    int64_t old = -1;
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window.handle);
        MPI_Fetch_and_op(&one, &old, MPI_INT64_T, 1, 0, MPI_SUM, window.handle);
        MPI_Accumulate(&ten, 1, MPI_INT64_T, 1, 0, 1, MPI_INT64_T, MPI_SUM, window.handle);
        MPI_Get_accumulate(&ten, 1, MPI_INT64_T, &old, 1, MPI_INT64_T, 1, 0, 1, MPI_INT64_T, MPI_REPLACE,
                           window.handle);
        MPI_Win_unlock(1, window.handle);
        EXPECT(old == 11);
    }
    free_window(&window, comm);
}

/* Rank 2 posts for rank 0's second epoch before rank 1 is ready for its first. */
static void early_post(MPI_Comm comm) {
    struct Window window = make_window(comm);
    const int sent = 7;
    if (rank == 0) {
        await_flag("posted");
        for (int target = 1; target <= 2; ++target) {
            MPI_Group group = group_of(target, comm);
            raise_flag("starts");
            MPI_Win_start(group, 0, window.handle);
            EXPECT(access("ready", F_OK) == 0);
            MPI_Put(&sent, 1, MPI_INT, target, 0, 1, MPI_INT, window.handle);
            MPI_Win_complete(window.handle);
            MPI_Group_free(&group);
        }
    } else {
        MPI_Group origin = group_of(0, comm);
        if (rank == 1) {
            await_flag("starts");
            usleep(300000);
            raise_flag("ready");
        }
        MPI_Win_post(origin, 0, window.handle);
        raise_flag("posted");
        MPI_Win_wait(window.handle);
        EXPECT(*(int*)window.memory == 7);
        MPI_Group_free(&origin);
    }
    free_window(&window, comm);
}

PLAY(SCENE(second_unchecked_post), SCENE(long_unchecked_puts), SCENE(overlapping_locks), SCENE(flush_of_all),
     SCENE(polling), SCENE(thousands_of_requests), SCENE(strided_request), SCENE(fetch_then_accumulate),
     SCENE(early_post))
