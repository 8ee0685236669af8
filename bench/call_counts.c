/* usage: call_counts instructions [PIECE OF A NAME] | windows | calls | empty
 *
 * `instructions` has callgrind dump its count for each of the calls that rank 0 makes alone. `windows` and
 * `calls` print the KiB that the guard's libraries hold, and by which the process grows over many of those.
 */
#include "calls.h"
/* It needs _GNU_SOURCE first. */
#include <valgrind/callgrind.h>

enum { calls = 5000 };

static void count_instructions(const struct Row* counted, struct Way* way) {
    char name[64];
    snprintf(name, sizeof name, "%s/%s", counted->name, flavor_names[way->flavor]);
    open_epoch(counted, way);
    for (int done = -1; done < calls && rank == 0; ++done) {
        if (done == 0) {
            CALLGRIND_ZERO_STATS; /* The first call has found its symbols. */
        }
        counted->call(way);
    }
    CALLGRIND_DUMP_STATS_AT(name);
    MPI_Barrier(pair);
    close_epoch(counted, way);
}

/* Of the mappings with this in their names. */
static long resident(const char* name) {
    FILE* maps = fopen("/proc/self/smaps", "r");
    long sum = 0;
    char line[512];
    for (int counts = 0; fgets(line, sizeof line, maps) != NULL;) {
        counts = strcspn(line, "-") < strcspn(line, " ") ? strstr(line, name) != NULL : counts;
        sum += counts && strncmp(line, "Rss:", 4) == 0 ? strtol(line + 4, NULL, 10) : 0;
    }
    fclose(maps);
    return sum;
}

static void show_growth(const struct Row* repeated, struct Way* way, int times) {
    long early = 0;
    open_epoch(repeated, way);
    for (int done = -1000; done < times && (rank == 0 || repeated->epoch == both_ranks); ++done) {
        early = done == 0 ? resident("") : early;
        repeated->call(way);
    }
    if (rank == 0) {
        printf("%ld %ld\n", resident("librmaguard"), resident("") - early);
    }
    close_epoch(repeated, way);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    form_pairs();
#define LINKED(name) MPI_##name,
    struct Way way = {HOOKED(LINKED).is_guarded = 1};
    if (strcmp(argv[1], "windows") == 0) {
        show_growth(&(struct Row)ROW(make_and_free, both_ranks, allocated), &way, 100000);
    } else if (strcmp(argv[1], "calls") == 0) {
        way.flavor = created;
        show_growth(&(struct Row)ROW(unsigned_max, lock_all, created), &way, 1000000);
    }
    for (const struct Row* counted = rows; counted < rows + sizeof rows / sizeof *rows; ++counted) {
        const int is_wanted = strcmp(argv[1], "instructions") == 0 && counted->epoch != both_ranks &&
                              (argc < 3 || strstr(counted->name, argv[2]) != NULL);
        for (way.flavor = allocated; is_wanted && way.flavor <= counted->last_flavor; ++way.flavor) {
            count_instructions(counted, &way);
        }
    }
    return finish();
}
