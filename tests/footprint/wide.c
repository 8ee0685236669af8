/* usage: wide FILE SECONDS [first|second]
 *
 * Runs the programs on files that generator.py has written into FILE, and says of each whether it was right.
 * Every rank follows the steps of all, and so knows what the file must hold. Any selection of a program's
 * lines and keys is a valid program too. One that takes over SECONDS ends the job.
 *
 * With `first` a program ends at its step `handover`, and with `second` it goes on from there. */
#define _GNU_SOURCE
#include "wide_steps.h"

enum { most_steps = 40 };

void footprint_mark(const char* stretch) __attribute__((weak));

/* Whatever is received on a new communicator must be the program's own. */
static void receive_with_wildcards(void) {
    MPI_Comm fresh = MPI_COMM_NULL;
    MPI_Status status;
    long message = 42;
    MPI_Comm_dup(MPI_COMM_WORLD, &fresh);
    MPI_Sendrecv_replace(&message, 1, MPI_LONG, (rank + 1) % ranks, 7, MPI_ANY_SOURCE, MPI_ANY_TAG, fresh,
                         &status);
    expect(message == 42 && status.MPI_TAG == 7, "a stray message");
    MPI_Comm_free(&fresh);
}

static int mode_of(const char* line) {
    const int access = is(line, "access", "wronly") ? MPI_MODE_WRONLY : MPI_MODE_RDWR;
    if (is(line, "mode", "sequential") && !*value_in(line, "views") && now.geometry.lead == 0) {
        return MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL;
    }
    return access | (is(line, "mode", "append") ? MPI_MODE_APPEND : 0) |
           (is(line, "mode", "excl") ? MPI_MODE_EXCL : 0) |
           (is(line, "mode", "unique") && !*value_in(line, "own") ? MPI_MODE_UNIQUE_OPEN : 0) |
           (is(line, "mode", "delete") && now.is_nameless && !*value_in(line, "then")
                ? MPI_MODE_DELETE_ON_CLOSE
                : 0);
}

static void run(char** lines, int count, const char* half) {
    int has_handover = 0;
    for (int line = 1; line < count; ++line) {
        has_handover |= begins_with(lines[line], "handover");
    }
    memset(&now, 0, sizeof now);
    now.head = lines[0];
    now.is_skipping = strcmp(half, "second") == 0;
    now.is_nameless = !has_handover && (is(now.head, "then", "unlink") || is(now.head, "mode", "delete"));
    now.element = is(now.head, "element", "long")     ? MPI_LONG
                  : is(now.head, "element", "double") ? MPI_DOUBLE
                                                      : MPI_INT;
    now.geometry = geometry_of(now.head, now.element == MPI_INT ? 4 : 8, ranks);
    now.second = MPI_FILE_NULL;
    now.comm = MPI_COMM_WORLD;
    if (number(now.head, "cartesian")) {
        MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){ranks, 1}, (int[]){0, 0}, 0, &now.comm);
    }
    snprintf(now.path, sizeof now.path, "%s-%ld", getenv("WIDE_NAME"), number(now.head, "number"));
    const int mode = mode_of(now.head);
    now.is_nameless = now.is_nameless && is(now.head, "then", "unlink");
    open_file(MPI_MODE_CREATE | mode);
    int handovers = 0;
    for (now.step = 1; now.step < count; ++now.step) {
        if (!begins_with(lines[now.step], "handover")) {
            take_step(lines[now.step]);
        } else if (handovers++ == 0) {
            close_file();
            now.is_skipping = strcmp(half, "first") == 0;
            open_file(number(lines[now.step], "read_only") ? MPI_MODE_RDONLY : MPI_MODE_RDWR);
        }
    }
    look_without_mpi();
    close_file();
    if (rank == 0 && strcmp(half, "first") != 0) {
        unlink(now.path);
    }
    receive_with_wildcards();
    expect(now.handled == 0, "a call of the error handler");
    if (now.comm != MPI_COMM_WORLD) {
        MPI_Comm_free(&now.comm);
    }
}

static void mark(const char* stretch) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (footprint_mark != NULL) {
        footprint_mark(stretch);
    }
}

int main(int argc, char** argv) {
    MPI_Init_thread(&argc, &argv, getenv("WIDE_THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    FILE* const input = fopen(argv[1], "r");
    char* lines[most_steps] = {NULL};
    size_t rooms[most_steps] = {0};
    for (int count = 0; count < most_steps && getline(&lines[count], &rooms[count], input) > 0;) {
        if (!begins_with(lines[count], "end")) {
            ++count;
            continue;
        }
        char name[32];
        snprintf(name, sizeof name, "program %ld", number(lines[0], "number"));
        mark(name);
        alarm(strtol(argv[2], NULL, 10));
        run(lines, count, argc > 3 ? argv[3] : "");
        dprintf(STDOUT_FILENO, "rank %d: %s: %s\n", rank, name, now.wrong[0] != '\0' ? now.wrong : "right");
        mark("job");
        count = 0;
    }
    MPI_Finalize();
    return fclose(input);
}
