/* Jobs whose ranks must decide alike, or whose atomics must hold against each other. */
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <sys/uio.h>

#include "harm.h"

static void expect_alike(uint64_t answer, MPI_Comm comm) {
    uint64_t first = answer;
    MPI_Bcast(&first, 1, MPI_UINT64_T, 0, comm);
    EXPECT(first == answer);
}

static void reduce(void* values, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (has_word("nonblocking")) {
        MPI_Iallreduce(MPI_IN_PLACE, values, count, type, op, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT: the checker does not know that call */
    } else {
        MPI_Allreduce(MPI_IN_PLACE, values, count, type, op, comm);
    }
}

/* The library may get these wrong, but gives every rank the same. The result is whether all were right. */
static int reduces_rightly(MPI_Comm comm) {
    int own = 0;
    int size = 0;
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &size);
    unsigned long highest = own == 0 ? ~0UL : 1;
    MPI_Offset lowest = own == 0 ? -1 : 1;
    uint8_t sums[64];
    memset(sums, 200, sizeof sums);
    reduce(&highest, 1, MPI_UNSIGNED_LONG, MPI_MAX, comm);
    reduce(&lowest, 1, MPI_OFFSET, MPI_MIN, comm);
    reduce(sums, sizeof sums, MPI_UINT8_T, MPI_SUM, comm);
    expect_alike(highest, comm);
    expect_alike(lowest, comm);
    expect_alike(sums[0], comm);
    return highest == ~0UL && lowest == -1 && sums[0] == (uint8_t)(200 * size);
}

static void in_the_job(MPI_Comm comm) { EXPECT(reduces_rightly(comm) || !has_word("cured")); }

static int reduce_and_copy(MPI_Comm old, int key, void* state, void* value, void* copy, int* copies) {
    MPI_Allreduce(MPI_IN_PLACE, &(MPI_Offset){key}, 1, MPI_OFFSET, MPI_MAX, old);
    *(void**)copy = value;
    *copies = state == NULL;
    return MPI_SUCCESS;
}

/* Each callback reduces while the library goes through the attributes, whose table is full at some count. */
static void copy_attributes(MPI_Comm comm) {
    int keys[40];
    for (int count = 1; count <= 40; ++count) {
        MPI_Comm copies[2];
        MPI_Comm_create_keyval(reduce_and_copy, MPI_COMM_NULL_DELETE_FN, &keys[count - 1], NULL);
        MPI_Comm_dup(comm, copies);
        for (int index = 0; index < count; ++index) {
            MPI_Comm_set_attr(copies[0], keys[index], keys);
        }
        MPI_Comm_dup(copies[0], copies + 1);
        for (int index = 0, is_there = 0; index < count; ++index) {
            MPI_Comm_get_attr(copies[1], keys[index], &(void*){NULL}, &is_there);
            EXPECT(is_there);
        }
        MPI_Comm_free(copies);
        MPI_Comm_free(copies + 1);
    }
}

/* Each of two parents begins with the communicator in which the other comes first. Then more groups come and
 * go than the guard remembers. */
static void reduces_crosswise(MPI_Comm family) {
    MPI_Comm both[2] = {family, MPI_COMM_NULL};
    MPI_Offset values[2] = {0};
    MPI_Request requests[2];
    MPI_Comm_split(family, 0, -rank, &both[1]);
    for (int turn = 0; turn < 2; ++turn) {
        MPI_Iallreduce(MPI_IN_PLACE, &values[turn], 1, MPI_OFFSET, MPI_MAX, both[rank == 0 ? 1 - turn : turn],
                       &requests[turn]);
    }
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (int made = 0; made < 200; ++made) {
        MPI_Comm_free(&both[1]);
        MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &both[1]);
        MPI_Allreduce(MPI_IN_PLACE, values, 1, MPI_OFFSET, MPI_MAX, both[1]);
    }
    MPI_Comm_free(&both[1]);
}

/* With "stripped" the child has no guard. With "alone" only the first rank meets it. */
static void with_a_child(MPI_Comm comm) {
    MPI_Comm others = MPI_COMM_NULL;
    MPI_Comm family = MPI_COMM_NULL;
    MPI_Comm_get_parent(&others);
    const int is_child = others != MPI_COMM_NULL;
    if (!is_child && (rank == 0 || !has_word("alone"))) {
        char* command[16] = {"-u", has_word("stripped") ? "LD_PRELOAD" : "NOTHING"};
        for (int index = 0; words[index] != NULL; ++index) {
            command[index + 2] = words[index];
        }
        MPI_Comm_spawn("env", command, 1, MPI_INFO_NULL, 0, has_word("alone") ? MPI_COMM_SELF : comm, &others,
                       MPI_ERRCODES_IGNORE);
    }
    if (others != MPI_COMM_NULL) {
        MPI_Intercomm_merge(others, is_child, &family);
        has_word("crossed") ? reduces_crosswise(family) : (void)reduces_rightly(family);
    }
    in_the_job(comm);
    if (has_word("attributes")) {
        copy_attributes(comm);
    }
    if (others != MPI_COMM_NULL) {
        MPI_Comm_free(&family);
        MPI_Comm_disconnect(&others);
    }
}

/* The job does without the window if the library has none for it. */
static void tries_a_window(MPI_Comm comm) {
    static int cell;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    const int code = MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, comm, &window);
    say("has %s window", code == MPI_SUCCESS ? "a" : "no");
    expect_alike(code == MPI_SUCCESS, comm);
    if (code == MPI_SUCCESS) {
        MPI_Win_free(&window);
    }
}

/* The library's ranks wait for each other when they take this hint. */
static void gives_up_locks(MPI_Comm comm) {
    struct Window window = make_window(comm);
    MPI_Info info = MPI_INFO_NULL;
    MPI_Info_create(&info);
    MPI_Info_set(info, "no_locks", "true");
    MPI_Win_set_info(window.handle, info);
    MPI_Info_free(&info);
    MPI_Win_fence(0, window.handle);
    MPI_Put(&rank, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, window.handle);
    MPI_Win_fence(0, window.handle);
    EXPECT(*(int*)window.memory == 1 - rank);
    free_window(&window, comm);
}

/* Open MPI gets a target's values with this call, before it reduces them at the origin. */
static void (*after_a_get)(void);

ssize_t process_vm_readv(pid_t process, const struct iovec* here, unsigned long count,
                         const struct iovec* there, unsigned long their_count, unsigned long flags) {
    const ssize_t size = syscall(SYS_process_vm_readv, process, here, count, there, their_count, flags);
    if (after_a_get != NULL) {
        after_a_get();
    }
    return size;
}

static void let_the_swap_in(void) {
    raise_flag("may_swap");
    await_flag("swapped");
}

/* One rank raises a 5 to 7, and another swaps it for a 9. Either may be first, but not both. Two operations
 * on one place go beyond the default of accumulate_ops, as programs do, and the atomics get it right. */
static void beside_a_swap(MPI_Comm comm) {
    const int count = has_word("several") ? 3 : 1;
    const uint64_t sevens[3] = {7, 7, 7};
    uint64_t found[3] = {0};
    struct Window window = make_window(comm);
    uint64_t* held = (uint64_t*)window.memory;
    held[0] = held[1] = held[2] = 5;
    MPI_Barrier(comm);
    MPI_Win_lock_all(0, window.handle);
    if (rank == 1) {
        await_flag("may_swap");
        MPI_Compare_and_swap(&(uint64_t){9}, &(uint64_t){5}, found + count - 1, MPI_UINT64_T, 0,
                             window.start[0] + 8L * (count - 1), window.handle);
        MPI_Win_flush(0, window.handle);
        raise_flag("swapped");
    } else if (rank == 2) {
        after_a_get = let_the_swap_in;
        MPI_Get_accumulate(sevens, count, MPI_UINT64_T, found, count, MPI_UINT64_T, 0, window.start[0], count,
                           MPI_UINT64_T, MPI_MAX, window.handle);
        MPI_Win_flush(0, window.handle);
        after_a_get = NULL;
        raise_flag("may_swap");
    }
    MPI_Win_unlock_all(window.handle);
    uint64_t seen[most_ranks];
    MPI_Allgather(found + count - 1, 1, MPI_UINT64_T, seen, 1, MPI_UINT64_T, comm);
    EXPECT(seen[1] == 5 ? seen[2] == 9 : seen[1] == 7 && seen[2] == 5);
    EXPECT(rank != 0 || (held[count - 1] == (seen[1] == 5 ? 9 : 7) && (count == 1 || held[0] == 7)));
    free_window(&window, comm);
}

static void dawdle(void) { usleep(200); }

/* A long MPI_MAX is a get and a put under a lock. It must not undo the short ones of another rank. */
static void beside_a_long_one(MPI_Comm comm) {
    static const uint64_t zeros[64];
    struct Window window = make_window(comm);
    MPI_Win_lock_all(0, window.handle);
    after_a_get = rank == 1 ? dawdle : NULL;
    for (uint64_t round = 1; rank == 1 && round <= 300; ++round) {
        MPI_Accumulate(zeros, 64, MPI_UINT64_T, 0, window.start[0], 64, MPI_UINT64_T, MPI_MAX, window.handle);
        MPI_Win_flush(0, window.handle);
    }
    if (rank == 1) {
        raise_flag("finished");
    }
    for (uint64_t next = 1, found = 0; rank == 2 && (next == 1 || access("finished", F_OK) != 0); ++next) {
        MPI_Fetch_and_op(&next, &found, MPI_UINT64_T, 0, window.start[0], MPI_MAX, window.handle);
        MPI_Win_flush(0, window.handle);
        EXPECT(found == next - 1);
    }
    MPI_Win_unlock_all(window.handle);
    free_window(&window, comm);
}

#ifdef MPI_SESSION_NULL
static int in_a_session(void) {
    MPI_Session session = MPI_SESSION_NULL;
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "agreement", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_rank(comm, &rank);
    in_the_job(comm);
    say("done");
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    return MPI_Session_finalize(&session);
}
#endif

/* With "first_multiple" only the first rank has threads, and with "first_chooses" only it names components.
 */
int main(int argc, char** argv) {
    static const struct Scene scenes[] = {
        SCENE(in_the_job),    SCENE(with_a_child),      SCENE(tries_a_window), SCENE(gives_up_locks),
        SCENE(beside_a_swap), SCENE(beside_a_long_one), {NULL, NULL}};
    const char* number = getenv("OMPI_COMM_WORLD_RANK");
    for (int index = 1; number != NULL && strcmp(number, "0") == 0 && index < argc; ++index) {
        argv[index] = strcmp(argv[index], "first_multiple") == 0 ? "multiple" : argv[index];
        if (strcmp(argv[index], "first_chooses") == 0) {
            setenv("OMPI_MCA_osc", "rdma,sm", 1);
        }
    }
    words = argv;
#ifdef MPI_SESSION_NULL
    if (has_word("in_a_session")) {
        return in_a_session();
    }
#endif
    return play(argc, argv, scenes);
}
