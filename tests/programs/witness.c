/* An application that meets, on each node, a defect of every kind of cure: a setting, a corrected table, a
 * rerouted call and a hook below MPI. It prints how many ranks it has and how many results were wrong.
 *
 * witness threads   does it all in two threads at once, between forks
 * witness spawn     has two children do it too
 * witness sound     only synchronizes, which every MPI gets right */
#include <mpi.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct Node {
    MPI_Comm ranks;
    int next;
    int wrong;
};

static void synchronize(struct Node* node) {
    MPI_Win window;
    MPI_Group all;
    int* cell = NULL;
    const int sent = 7;
    MPI_Win_allocate_shared(64, 1, MPI_INFO_NULL, node->ranks, (void*)&cell, &window);
    MPI_Comm_group(node->ranks, &all);
    MPI_Win_post(all, 0, window);
    MPI_Win_start(all, 0, window);
    MPI_Put(&sent, 1, MPI_INT, node->next, 0, 1, MPI_INT, window);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    node->wrong += *cell != sent;
    MPI_Group_free(&all);
    MPI_Win_free(&window);
}

/* Nothing is transferred, so it does no harm that MPICH takes another address for the base. */
static void make_an_unaligned_window(struct Node* node) {
    static _Alignas(16) char memory[64];
    MPI_Win window;
    MPI_Win_create(memory + 8, 8, 1, MPI_INFO_NULL, node->ranks, &window);
    MPI_Win_free(&window);
}

static void reduce(struct Node* node) {
    struct Cells {
        MPI_Offset offset;
        unsigned large;
        int truth;
    };
    const struct Cells sent = {-1, 1U << 31U, 3};
    struct {
        _Alignas(16) char misalignment[8];
        struct Cells cells;
    } memory = {{0}, {5, 5, 6}};
    MPI_Win window;
    MPI_Win_create(&memory.cells, sizeof memory.cells, 1, MPI_INFO_NULL, node->ranks, &window);
    MPI_Win_fence(0, window);
    MPI_Accumulate(&sent.offset, 1, MPI_OFFSET, node->next, 0, 1, MPI_OFFSET, MPI_MAX, window);
    MPI_Accumulate(&sent.large, 1, MPI_UNSIGNED, node->next, 8, 1, MPI_UNSIGNED, MPI_MAX, window);
    MPI_Accumulate(&sent.truth, 1, MPI_INT, node->next, 12, 1, MPI_INT, MPI_LAND, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    node->wrong +=
        (memory.cells.offset != 5) + (memory.cells.large != sent.large) + (memory.cells.truth != 1);
}

static void swap(struct Node* node) {
    MPI_Win window;
    int64_t* cell = NULL;
    const int64_t old = 1LL << 40U;
    const int64_t new = 9;
    int64_t fetched = 0;
    MPI_Win_allocate(64, 1, MPI_INFO_NULL, node->ranks, (void*)&cell, &window);
    *cell = old;
    MPI_Win_fence(0, window);
    MPI_Compare_and_swap(&new, &old, &fetched, MPI_INT64_T, node->next, 0, window);
    MPI_Win_fence(0, window);
    node->wrong += (fetched != old) + (*cell != new);
    MPI_Win_free(&window);
}

static void* meet_the_defects(void* argument) {
    struct Node* node = argument;
    int size = 0;
    MPI_Comm_size(node->ranks, &size);
    synchronize(node);
    if (size > 1) { /* Debian's Open MPI cannot create a window for a lone rank. */
        reduce(node);
        swap(node);
    }
    return NULL;
}

static struct Node find_node(void) {
    struct Node node = {MPI_COMM_NULL, 0, 0};
    int size = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node.ranks);
    MPI_Comm_rank(node.ranks, &node.next);
    MPI_Comm_size(node.ranks, &size);
    node.next = (node.next + 1) % size;
    return node;
}

static void meet_them_in_threads(struct Node* node) {
    struct Node second = find_node();
    for (int round = 0; round < 5; ++round) {
        pthread_t helper;
        pthread_create(&helper, NULL, meet_the_defects, &second);
        meet_the_defects(node);
        pthread_join(helper, NULL);
        int status = 1;
        const pid_t child = fork();
        if (child == 0) {
            _exit(unlink("/no/such/file.1") + 1);
        }
        node->wrong += waitpid(child, &status, 0) != child || status != 0;
    }
    node->wrong += second.wrong;
}

int main(int argc, char** argv) {
    const char* mode = argc > 1 ? argv[1] : "";
    const int threads = strcmp(mode, "threads") == 0;
    int level = 0;
    MPI_Init_thread(&argc, &argv, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
    struct Node node = find_node();
    if (threads) {
        meet_them_in_threads(&node);
    } else if (strcmp(mode, "sound") == 0) {
        synchronize(&node);
        make_an_unaligned_window(&node);
    } else {
        meet_the_defects(&node);
    }
    MPI_Comm family;
    MPI_Comm_get_parent(&family);
    if (strcmp(mode, "spawn") == 0) {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &family,
                       MPI_ERRCODES_IGNORE);
    }
    if (family != MPI_COMM_NULL) {
        MPI_Comm_disconnect(&family);
    }
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Allreduce(MPI_IN_PLACE, &node.wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) {
        printf("%d ranks, %d wrong\n", size, node.wrong);
    }
    return MPI_Finalize();
}
