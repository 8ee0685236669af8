/* usage, guarded: write_cost FILE KIND BYTES ROUNDS
 *
 * KIND is independent, collective, sync, open, close, read, collective_read, or one of these writes:
 *   beside_strided   independent, while rank 1 has a strided view
 *   with_gaps        collective, of 8 bytes in every 24, with each rank an aggregator
 *   slabs_with_gaps  the same, but each rank has a stretch of the file to itself
 *
 * Prints for each round the median seconds of a call through the library's own entry, and through the
 * guard's. The hooks below MPI are in both, and outside the guard's entry cost a comparison. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { bytes_per_round = 1 << 27, most_turns = 400 };

struct Way {
    __typeof__(&MPI_File_open) open;
    __typeof__(&MPI_File_close) close;
    __typeof__(&MPI_File_sync) sync;
    __typeof__(&MPI_File_write_at) write;
};

static const char* path;
static const char* kind;
static char* bytes;
static int size;
static int rank;
static MPI_Info hints;

static int is(const char* name) { return strcmp(kind, name) == 0; }

static int has_gaps(void) { return is("with_gaps") || is("slabs_with_gaps"); }

static struct Way way_through(void* library) {
    const char* transfer = is("collective") || has_gaps() ? "PMPI_File_write_at_all"
                           : is("read")                   ? "PMPI_File_read_at"
                           : is("collective_read")        ? "PMPI_File_read_at_all"
                                                          : "PMPI_File_write_at";
    const struct Way way = {dlsym(library, "PMPI_File_open"), dlsym(library, "PMPI_File_close"),
                            dlsym(library, "PMPI_File_sync"), dlsym(library, transfer)};
    return way;
}

static MPI_File open_through(const struct Way* way) {
    MPI_File file = MPI_FILE_NULL;
    if (way->open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_RDWR, hints, &file) != MPI_SUCCESS) {
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return file;
}

static double time_one_call(const struct Way* way, MPI_File file) {
    MPI_Status status;
    if (is("close")) {
        file = open_through(way);
    }
    if (is("close") || is("sync")) {
        way->write(file, (MPI_Offset)rank * size, bytes, size, MPI_BYTE, &status);
    }
    __typeof__(way->write) write = is("open") || is("close") || is("sync") ? NULL : way->write;
    const MPI_Offset offset = has_gaps() ? 0 : (MPI_Offset)rank * size;
    const int opens = is("open");
    const int closes = is("close");
    /* Two writes to one file take turns in the kernel, which would hide the guard's share. */
    const int rests = rank != 0 && (is("independent") || is("beside_strided"));
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    if (write != NULL) {
        write(file, offset, bytes, rests ? 0 : size, MPI_BYTE, &status);
    } else if (opens) {
        file = open_through(way);
    } else if (closes) {
        way->close(&file);
    } else {
        way->sync(file);
    }
    const double seconds = MPI_Wtime() - start;
    if (opens) {
        way->close(&file);
    }
    return seconds;
}

static int compare(const void* first, const void* second) {
    return (*(const double*)first > *(const double*)second) -
           (*(const double*)first < *(const double*)second);
}

static double median(double* seconds, int turns) {
    qsort(seconds, turns, sizeof *seconds, compare);
    return seconds[turns / 2];
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    path = argv[1];
    kind = argv[2];
    size = (int)strtol(argv[3], NULL, 10);
    bytes = memset(malloc(size), 1, size);
    Dl_info library;
    dladdr(dlsym(RTLD_DEFAULT, "PMPI_File_get_amode"), &library); /* The guard has no hook on this one. */
    const struct Way ways[2] = {way_through(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD)),
                                way_through(RTLD_DEFAULT)};
    if (ways[0].write == ways[1].write) {
        fputs("this job is not guarded\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    hints = MPI_INFO_NULL;
    if (has_gaps()) {
        MPI_Info_create(&hints);
        MPI_Info_set(hints, "cb_nodes", "2");
    }
    MPI_File file = open_through(&ways[1]);
    MPI_File_write_at(file, (MPI_Offset)rank * size, bytes, size, MPI_BYTE, MPI_STATUS_IGNORE);
    if (has_gaps() || is("beside_strided")) {
        MPI_Datatype spaced = MPI_DATATYPE_NULL;
        MPI_Type_create_resized(MPI_DOUBLE, 0, 24, &spaced);
        MPI_Type_commit(&spaced);
        MPI_File_set_view(file, is("with_gaps") ? 8L * rank : rank * (has_gaps() ? 3L * size : 1L << 26),
                          MPI_BYTE, has_gaps() || rank == 1 ? spaced : MPI_BYTE, "native", MPI_INFO_NULL);
    }
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    const int turns = bytes_per_round / size < most_turns ? bytes_per_round / size : most_turns;
    for (long round = strtol(argv[4], NULL, 10); round > 0; --round) {
        double seconds[2][most_turns];
        for (int turn = 0; turn < 2 * turns; ++turn) {
            const int way = (int)((turn + round) % 2);
            seconds[way][turn / 2] = time_one_call(&ways[way], file);
        }
        if (rank == 0) {
            printf("%.12f %.12f\n", median(seconds[0], turns), median(seconds[1], turns));
        }
    }
    MPI_File_close(&file);
    free(bytes);
    MPI_Finalize();
    return 0;
}
