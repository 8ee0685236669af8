/* usage, on two or more ranks: losing WAY THEN
 *
 * The ranks write 64 KiB each in turns of 1 KiB, or for `nonblocking` in one piece, into out/data, which may
 * hold only the first quarter. The program looks at no error. THEN says what it does afterwards. */
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { turn = 1024, turns = 64, size = turn * turns };

static int rank;
static int ranks;
static const char* way;

static int is(const char* text, const char* word) { return strcmp(text, word) == 0; }

static void limit_size(rlim_t bytes) { setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, RLIM_INFINITY}); }

static void write_all_data(MPI_File file, char letter, MPI_Status* status) {
    static char bytes[size];
    MPI_Request request = MPI_REQUEST_NULL;
    memset(bytes, letter, size);
    if (is(way, "nonblocking")) {
        MPI_File_iwrite_at(file, (MPI_Offset)rank * size, bytes, size, MPI_BYTE, &request);
        MPI_Wait(&request, status);
    } else {
        (is(way, "collective") ? MPI_File_write_at_all : MPI_File_write_at)(file, 0, bytes, size, MPI_BYTE,
                                                                            status);
    }
}

static void write_without_mpi(char letter, int flags) {
    char bytes[turn];
    const int file = open("out/data", O_WRONLY | flags);
    memset(bytes, letter, turn);
    for (int piece = 0; piece < turns * ranks; ++piece) {
        pwrite(file, bytes, turn, (off_t)piece * turn);
    }
    close(file);
}

static MPI_File open_data(void) {
    MPI_File file = MPI_FILE_NULL;
    MPI_Info hints = MPI_INFO_NULL;
    MPI_Datatype spaced = MPI_DATATYPE_NULL;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "cb_buffer_size", is(way, "collective") ? "65536" : "1048576");
    MPI_File_open(MPI_COMM_WORLD, "out/data", MPI_MODE_CREATE | MPI_MODE_WRONLY, hints, &file);
    MPI_Type_vector(turns, turn, turn * ranks, MPI_BYTE, &spaced);
    MPI_Type_commit(&spaced);
    if (!is(way, "nonblocking")) {
        MPI_File_set_view(file, (MPI_Offset)rank * turn, MPI_BYTE, spaced, "native", MPI_INFO_NULL);
    }
    return file;
}

int main(int argc, char** argv) {
    const char* const then = argv[2];
    way = argv[1];
    signal(SIGXFSZ, SIG_IGN);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    mkdir("out", 0700);
    MPI_File file = open_data();
    MPI_Status status;
    int count = 0;
    limit_size(ranks * size / 4 + 100);
    write_all_data(file, 'a', is(then, "reads_count") ? &status : MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    limit_size(RLIM_INFINITY);
    if (is(then, "reads_count")) {
        MPI_Get_count(&status, MPI_BYTE, &count);
    } else if (is(then, "writes_again")) {
        write_all_data(file, 'b', MPI_STATUS_IGNORE);
    } else if (is(then, "sets_size")) {
        MPI_File_set_size(file, ranks * size / 4);
    } else if (is(then, "extends")) {
        MPI_File_set_size(file, (MPI_Offset)ranks * size);
    } else if (is(then, "preallocates")) {
        MPI_File_preallocate(file, (MPI_Offset)ranks * size);
    } else if (is(then, "sieves")) {
        MPI_Datatype ends = MPI_DATATYPE_NULL;
        MPI_Type_vector(2, 1, ranks * size, MPI_BYTE, &ends);
        MPI_Type_commit(&ends);
        MPI_File_set_view(file, rank, MPI_BYTE, ends, "native", MPI_INFO_NULL);
        MPI_File_write_at(file, 0, "ab", 2, MPI_BYTE, MPI_STATUS_IGNORE);
    }
    if (!is(then, "never_closes")) {
        MPI_File_close(&file);
    }
    if (is(then, "reopens") || is(then, "reopens_and_writes")) {
        file = open_data();
        is(then, "reopens") ? (void)0 : write_all_data(file, 'b', MPI_STATUS_IGNORE);
        MPI_File_close(&file);
    }
    MPI_Barrier(MPI_COMM_WORLD);

    /* A gathered write is lost by the first rank, so the last stands for another process. */
    if (rank == ranks - 1 && (is(then, "repairs") || is(then, "overwrites"))) {
        write_without_mpi(is(then, "repairs") ? 'a' : 'b', is(then, "repairs") ? 0 : O_TRUNC);
    } else if (rank == ranks - 1 && is(then, "truncates")) {
        truncate("out/data", turn);
    } else if (rank == ranks - 1 && is(then, "renames")) {
        rename("out/data", "out/final");
    } else if (rank == ranks - 1 && is(then, "moves")) {
        rename("out/data", "final");
    } else if (rank == ranks - 1 && is(then, "renames_folder")) {
        rename("out", "final");
    } else if (rank == ranks - 1 && is(then, "replaces_content")) {
        FILE* const anew = fopen("out/data", "w");
        fprintf(anew, "%*s", ranks * size / 2, "");
        fclose(anew);
    } else if (rank == ranks - 1 && is(then, "removes")) {
        unlink("out/data");
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    if (is(then, "skips_handlers")) {
        _exit(0);
    }
    return is(then, "has_own_status") && rank == 0 ? 3 : 0;
}
