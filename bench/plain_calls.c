/* usage: plain_calls time|count
 *
 * Calls on windows and files that meet no defect, for two ranks. `time` prints the seconds that each takes,
 * as the median of nine bursts. `count` makes each a hundred times, after a mark that strace shows. */
#include "calls.h"

enum { bursts = 9, counted = 100, large = 1 << 20 };

static MPI_File file;
static MPI_Datatype in_turns;
static char data[large];
static int size;

#define ON_FILE(name, ...) \
    static void name(const struct Way* way) { (void)way, __VA_ARGS__; }
#define AT(name) \
    ON_FILE(name##_, MPI_File_##name(file, (MPI_Offset)rank* size, data, size, MPI_BYTE, MPI_STATUS_IGNORE))

AT(write_at)
AT(read_at)
AT(write_at_all)
AT(read_at_all)
ON_FILE(set_view, MPI_File_set_view(file, 0, MPI_BYTE, in_turns, "native", MPI_INFO_NULL))

static void measure(const struct Row* measured, const struct Way* way, const char* kind, int counts) {
    char name[99];
    double seconds[bursts];
    snprintf(name, sizeof name, "%s/%s", measured->name, kind);
    burst(measured, way, 2);
    if (counts) {
        (void)!access(name, X_OK);
        burst(measured, way, counted);
        (void)!access("end", X_OK);
        return;
    }
    const int calls = 1 + (int)(1e-3 / burst(measured, way, 4));
    for (int turn = 0; turn < bursts; ++turn) {
        seconds[turn] = burst(measured, way, calls);
    }
    qsort(seconds, bursts, sizeof *seconds, by_value);
    if (rank == 0) {
        printf("%s %.12f\n", name, seconds[bursts / 2]);
    }
}

static void on_windows(int counts) {
    struct Way way = {0};
#define FIND(name) way.name = MPI_##name;
    HOOKED(FIND)
    for (way.flavor = allocated; way.flavor <= created; ++way.flavor) {
        /* The rows after these are not MPI's, or meet a defect. */
        for (const struct Row* measured = rows; measured->call != unlink_refused; ++measured) {
            if (way.flavor <= measured->last_flavor && measured->call != swap) {
                open_epoch(measured, &way);
                measure(measured, &way, flavor_names[way.flavor], counts);
                close_epoch(measured, &way);
            }
        }
    }
}

static void on_files(int counts) {
    const struct Row transfers[] = {{"write_at", write_at_, both_ranks, allocated},
                                    {"read_at", read_at_, both_ranks, allocated},
                                    {"write_at_all", write_at_all_, both_ranks, allocated},
                                    {"read_at_all", read_at_all_, both_ranks, allocated}};
    const char* const kinds[] = {"8B", "1MiB", "8B_in_turns", "1MiB_in_turns"};
    MPI_Datatype block = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(4096, MPI_BYTE, &block);
    MPI_Type_create_resized(block, 0, 8192, &in_turns);
    MPI_Type_commit(&in_turns);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(pair, "plain_calls.data", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &file);
    MPI_File_set_size(file, (MPI_Offset)8 * large);
    for (int kind = 0; kind < 4; ++kind) {
        size = kind % 2 ? large : 8;
        if (kind == 2) {
            MPI_File_set_view(file, (MPI_Offset)4096 * rank, MPI_BYTE, in_turns, "native", MPI_INFO_NULL);
        }
        for (int which = 0; which < 4; ++which) {
            measure(transfers + which, NULL, kinds[kind], counts);
        }
    }
    measure(&(struct Row)ROW(set_view, both_ranks, allocated), NULL, "in_turns", counts);
    MPI_File_close(&file);
    MPI_Type_free(&in_turns);
    MPI_Type_free(&block);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    form_pairs();
    const int counts = argc > 1 && strcmp(argv[1], "count") == 0;
    on_windows(counts);
    on_files(counts);
    return finish();
}
