/* usage, guarded: call_cost ROUNDS [PIECE OF A NAME]
 *
 * Prints for each call and round the seconds that it takes through the library's own entries, on a window
 * that they have made, and through the guard's. The two take turns in bursts of a millisecond, and a round
 * gives the median of its bursts. */
#include "calls.h"

enum { bursts = 9 };

/* Where a window lies in memory changes its speed, so each round makes both anew, in turns. */
static void measure_round(const struct Row* measured, struct Way ways[2], int round) {
    double seconds[2][bursts];
    open_epoch(measured, &ways[round % 2]);
    open_epoch(measured, &ways[1 - round % 2]);
    burst(measured, &ways[0], 2);
    burst(measured, &ways[1], 2);
    const int calls = 1 + (int)(1e-3 / burst(measured, &ways[0], 8));
    for (int turn = 0; turn < 2 * bursts; ++turn) {
        const int way = (turn + round) % 2;
        seconds[way][turn / 2] = burst(measured, &ways[way], calls);
    }
    for (int way = 0; way < 2; ++way) {
        close_epoch(measured, &ways[way]);
        qsort(seconds[way], bursts, sizeof(double), by_value);
    }
    int world_rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    if (world_rank == 0) {
        printf("%s/%s %.12f %.12f\n", measured->name, flavor_names[ways[0].flavor], seconds[0][bursts / 2],
               seconds[1][bursts / 2]);
    }
}

/* A flavor that this MPI cannot make here, as a shared window across hosts, is left out. */
static int can_make(const struct Way* way) {
    MPI_Comm node = MPI_COMM_NULL;
    int neighbours = 0;
    MPI_Comm_split_type(pair, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);
    MPI_Comm_set_errhandler(pair, MPI_ERRORS_RETURN);
    MPI_Win window = way->flavor != shared || neighbours == 2 ? make_window(way) : MPI_WIN_NULL;
    MPI_Comm_set_errhandler(pair, MPI_ERRORS_ARE_FATAL);
    return window != MPI_WIN_NULL && MPI_Win_free(&window) == MPI_SUCCESS;
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    form_pairs();
    Dl_info found;
    dladdr(dlsym(RTLD_DEFAULT, "PMPI_Put"), &found); /* The guard has no hook on this one. */
    void* library = dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    struct Way ways[2] = {{0}, {.is_guarded = 1}};
#define FIND(name) ways[0].name = dlsym(library, "MPI_" #name), ways[1].name = MPI_##name;
    HOOKED(FIND)
    if (ways[0].Win_create == ways[1].Win_create) {
        fputs("this job is not guarded\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    for (enum Flavor flavor = allocated; flavor <= dynamic; ++flavor) {
        ways[0].flavor = ways[1].flavor = flavor;
        const size_t count = can_make(&ways[1]) ? sizeof rows / sizeof *rows : 0;
        for (const struct Row* measured = rows; measured < rows + count; ++measured) {
            const int is_wanted =
                flavor <= measured->last_flavor && (argc < 3 || strstr(measured->name, argv[2]) != NULL);
            for (long round = 0; is_wanted && round < strtol(argv[1], NULL, 10); ++round) {
                measure_round(measured, ways, (int)round);
            }
        }
    }
    return finish();
}
