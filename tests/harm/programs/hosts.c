/* Jobs for the mends that act only when ranks are on several hosts. */
#include <signal.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "harm.h"

static void put_and_get(MPI_Comm comm) {
    int own = 0;
    int size = 0;
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &size);
    const int next = (own + 1) % size;
    int fetched = -1;
    struct Window window = make_window(comm);
    MPI_Win_fence(0, window.handle);
    MPI_Put(&own, 1, MPI_INT, next, window.start[next], 1, MPI_INT, window.handle);
    MPI_Win_fence(0, window.handle);
    MPI_Get(&fetched, 1, MPI_INT, next, window.start[next], 1, MPI_INT, window.handle);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window.handle);
    EXPECT(fetched == own && *(int*)window.memory == (own + size - 1) % size);
    free_window(&window, comm);
}

static MPI_Comm inner_ranks(MPI_Comm comm) {
    MPI_Comm inner = MPI_COMM_NULL;
    MPI_Comm_split(comm, rank == 0 || rank == ranks - 1 ? MPI_UNDEFINED : 0, rank, &inner);
    return inner;
}

static void nested(MPI_Comm comm) {
    MPI_Comm inner = inner_ranks(comm);
    put_and_get(comm);
    if (inner != MPI_COMM_NULL) {
        put_and_get(inner);
    }
    MPI_Barrier(comm);
}

/* It would go on with messages, which it can only if every rank gets the error. */
static void falls_back(MPI_Comm comm) {
    static int cell;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    int class = 0;
    MPI_Error_class(MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, comm, &window), &class);
    EXPECT(class == MPI_ERR_WIN);
    MPI_Barrier(comm);
}

/* No rank is its own target, and each has another unit. */
static void units_differ(MPI_Comm comm) {
    static int cells[64];
    const int next = (rank + 1) % ranks;
    const int previous = (rank + ranks - 1) % ranks;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_create(cells, sizeof cells, (rank + 1) * (int)sizeof(int), MPI_INFO_NULL, comm, &window);
    MPI_Win_fence(0, window);
    MPI_Put(&(int){rank + 1}, 1, MPI_INT, next, 3, 1, MPI_INT, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    EXPECT(cells[3L * (rank + 1)] == previous + 1);
    MPI_Win_free(&window);
}

static void late_sender(MPI_Comm comm) {
    int message = rank;
    if (rank == 0) {
        MPI_Recv(&message, 1, MPI_INT, 1, 0, comm, MPI_STATUS_IGNORE);
        raise_flag("received");
    } else {
        MPI_Send(&message, 1, MPI_INT, 0, 0, comm);
        await_flag("received");
        usleep(300000);
    }
}

static int sockets[2];

static void on_tick(int signal) {
    char byte = (char)signal;
    if (write(sockets[0], &byte, 1) != 1 || read(sockets[1], &byte, 1) != 1) {
        _exit(1);
    }
}

/* Like a sampling profiler, it gets signals all through MPI_Finalize, and reads a socket of its own in each.
 */
static void signals_to_the_end(MPI_Comm comm) {
    EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    const struct sigaction action = {.sa_handler = on_tick, .sa_flags = SA_RESTART};
    const struct itimerval often = {{0, 500}, {0, 500}};
    MPI_Barrier(comm);
    usleep(rank * 100000);
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &often, NULL);
}

PLAY(SCENE(put_and_get), SCENE(nested), SCENE(falls_back), SCENE(units_differ), SCENE(late_sender),
     SCENE(signals_to_the_end))
