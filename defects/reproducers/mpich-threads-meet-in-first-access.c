/*
 * One thread makes a window's first access. At each of its allocations another thread starts an access to
 * its own rank, and finds the table of targets half made. It needs glibc.
 * Launch: mpiexec -n 2 ./reproducer
 */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST = 8 };
static MPI_Win window;
static pthread_t threads[MOST];
static int own_rank, started;
static _Thread_local int is_held;

static void* access_own_rank(void* unused) {
    MPI_Accumulate(&own_rank, 1, MPI_INT, own_rank, 1, 1, MPI_INT, MPI_SUM, window);
    return unused;
}

void* __libc_malloc(size_t size);

void* malloc(size_t size) {
    if (!is_held || started == MOST) {
        return __libc_malloc(size);
    }
    is_held = 0;
    pthread_create(&threads[started++], NULL, access_own_rank, NULL);
    usleep(100000);
    is_held = 1;
    return memset(__libc_malloc(size), 0xa5, size);
}

int main(void) {
    int rank;
    int level;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    static int cells[1 + MOST];
    MPI_Win_create(cells, sizeof cells, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_lock_all(0, window);
    own_rank = rank;
    is_held = 1;
    MPI_Accumulate(&own_rank, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, MPI_SUM, window);
    is_held = 0;
    while (started > 0) {
        pthread_join(threads[--started], NULL);
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    if (rank == 0) {
        puts("OK");
    }
    MPI_Finalize();
    return 0;
}
