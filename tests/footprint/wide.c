/* usage: wide FILE SECONDS [first|second]
 *
 * Runs the programs on files that generator.py has written into FILE, and says of each whether it was right.
 * Every rank follows the steps of all, and so knows what the file must hold. Any selection of a program's
 * lines and keys is a valid program too. One that takes over SECONDS ends the job.
 *
 * With `first` a program ends at its step `handover`, and with `second` it goes on from there. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <sys/stat.h>
#include <unistd.h>

#include "geometry.h"

enum { most_ranks = 8, most_steps = 40 };

void footprint_mark(const char* stretch) __attribute__((weak));

static int rank;
static int ranks;
static int level;

static struct Program {
    const char* head;
    char path[64];
    MPI_Comm comm;
    MPI_File file;
    MPI_File second;
    MPI_Datatype element;
    struct Geometry geometry;
    struct Content content;
    long pointer[most_ranks], shared_pointer;
    int own_descriptor, step, handled;
    int is_skipping; /* Another job has made these steps, or will. */
    int may_read, may_write, is_sequential, is_nameless;
    int unsettled; /* the ranks that have changed the file since they all met, as bits */
    char wrong[200];
} now;

static jmp_buf way_out;

static void expect(int condition, const char* what) {
    if (!condition && now.wrong[0] == '\0') {
        snprintf(now.wrong, sizeof now.wrong, "%s, in step %d", what, now.step);
    }
}

#define CALL(call) expect(now.is_skipping || (call) == MPI_SUCCESS, "an error")

/* The libraries do not agree on the size of a long in external32. */
static int knows_places(void) { return !is(now.head, "representation", "external32"); }

static void store(void* buffer, long index, long value) {
    if (now.element == MPI_INT) {
        ((int*)buffer)[index] = (int)value;
    } else if (now.element == MPI_LONG) {
        ((long*)buffer)[index] = value;
    } else {
        ((double*)buffer)[index] = (double)value;
    }
}

static int holds(const void* buffer, long index, long value) {
    double wanted = 0;
    store(&wanted, 0, value);
    return value == 0 ||
           memcmp((const char*)buffer + index * now.geometry.width, &wanted, now.geometry.width) == 0;
}

static void on_error(MPI_File* file, int* code, ...) { /* NOLINT(readability-non-const-parameter) */
    if (now.handled++ < 0 && is(now.head, "handler", "jump") && file != NULL && code != NULL) {
        longjmp(way_out, 1);
    }
}

static MPI_Info make_hints(void) {
    MPI_Info hints = MPI_INFO_NULL;
    for (const char* word = strstr(now.head, " hint:"); word != NULL; word = strstr(word + 1, " hint:")) {
        char key[64];
        char value[64];
        if (hints == MPI_INFO_NULL) {
            MPI_Info_create(&hints);
        }
        sscanf(word, " hint:%63[^=]=%63s", key, value);
        MPI_Info_set(hints, key, value);
    }
    return hints;
}

static void set_view(MPI_File file, MPI_Info hints) {
    const struct Geometry* const view = &now.geometry;
    const char* const by = value_in(now.head, "by");
    MPI_Datatype type = now.element;
    MPI_Offset displacement = place_of(view, rank, 0);
    if (begins_with(by, "subarray") && view->extent > view->pieces * view->stride && view->dense_parity < 0) {
        MPI_Type_create_subarray(3, (int[]){ranks, (int)view->pieces, (int)view->stride},
                                 (int[]){1, (int)view->pieces, (int)view->block}, (int[]){rank, 0, 0},
                                 MPI_ORDER_C, now.element, &type);
        displacement = view->lead;
    } else if (*value_in(now.head, "views") && rank % 2 != view->dense_parity) {
        MPI_Datatype tile =
            blocks_of(by, (int)view->pieces, (int)view->block, (int)view->stride, now.element);
        MPI_Type_create_resized(tile, 0, view->extent * view->width, &type);
        MPI_Type_free(&tile);
    }
    char representation[16] = "native";
    sscanf(value_in(now.head, "representation"), "%15s", representation);
    MPI_Type_commit(&type);
    CALL(MPI_File_set_view(file, now.is_sequential ? MPI_DISPLACEMENT_CURRENT : displacement, now.element,
                           type, representation, hints));
    if (type != now.element) {
        MPI_Type_free(&type);
    }
}

static MPI_File open_handle(MPI_Comm comm, int mode) {
    MPI_File file = MPI_FILE_NULL;
    MPI_Info hints = make_hints();
    if (MPI_File_open(comm, now.path, mode, hints, &file) != MPI_SUCCESS) {
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_File_create_errhandler(on_error, &handler);
    if (*value_in(now.head, "handler")) {
        MPI_File_set_errhandler(file, is(now.head, "handler", "fatal") ? MPI_ERRORS_ARE_FATAL : handler);
    }
    MPI_Errhandler_free(&handler);
    set_view(file, hints);
    if (hints != MPI_INFO_NULL) {
        MPI_Info_free(&hints);
    }
    return file;
}

/* A rank holds the lock to keep other jobs out, and so on the whole file or on a part that has no data. */
static struct flock own_lock(void) {
    return (struct flock){.l_type = F_WRLCK, .l_start = is(now.head, "own", "lock_all") ? 0 : 1L << 60};
}

static int has_own_lock(void) { return is(now.head, "own", "lock_all") || is(now.head, "own", "lock_part"); }

static void open_file(int mode) {
    now.may_read = (mode & MPI_MODE_WRONLY) == 0;
    now.may_write = (mode & MPI_MODE_RDONLY) == 0;
    now.is_sequential = (mode & MPI_MODE_SEQUENTIAL) != 0;
    now.shared_pointer = 0;
    memset(now.pointer, 0, sizeof now.pointer);
    if (now.is_skipping) {
        return;
    }
    now.file = open_handle(now.comm, mode);
    MPI_Barrier(now.comm);
    const int opens_twice =
        number(now.head, "twice") && (mode & (MPI_MODE_UNIQUE_OPEN | MPI_MODE_SEQUENTIAL)) == 0;
    now.second = opens_twice ? open_handle(MPI_COMM_SELF, mode & ~(MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE))
                             : MPI_FILE_NULL;
    now.own_descriptor = *value_in(now.head, "own") ? open(now.path, O_RDWR) : -1;
    MPI_Barrier(now.comm);
    struct flock lock = own_lock();
    expect(rank != 0 || !has_own_lock() || fcntl(now.own_descriptor, F_SETLKW, &lock) == 0, "no lock");
    if (is(now.head, "then", "chdir")) {
        mkdir("elsewhere", 0700);
        expect(chdir("elsewhere") == 0, "no folder");
    } else if (now.is_nameless && rank == 0) {
        unlink(now.path);
    }
    MPI_Barrier(now.comm);
}

static void close_file(void) {
    now.unsettled = 0;
    if (now.is_skipping) {
        return;
    }
    MPI_Barrier(now.comm);
    if (has_own_lock() && rank == 1) {
        struct flock lock = own_lock();
        lock.l_len = 1;
        lock.l_start = lock.l_start != 0 ? lock.l_start : place_of(&now.geometry, 0, 0);
        expect(fcntl(now.own_descriptor, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK, "a lost lock");
    }
    MPI_Barrier(now.comm);
    expect(!is(now.head, "then", "chdir") || chdir("..") == 0, "no folder");
    CALL(now.second == MPI_FILE_NULL ? MPI_SUCCESS : MPI_File_close(&now.second));
    CALL(MPI_File_close(&now.file));
    close(now.own_descriptor);
    MPI_Barrier(now.comm);
}

static void meet(void) {
    for (int half = 0; half < 2 && now.unsettled != 0 && !now.is_skipping; ++half) {
        CALL(now.second == MPI_FILE_NULL ? MPI_SUCCESS : MPI_File_sync(now.second));
        CALL(MPI_File_sync(now.file));
        MPI_Barrier(now.comm);
    }
    CALL(MPI_Barrier(now.comm));
    now.unsettled = 0;
}

struct Transfer {
    MPI_File file;
    MPI_Offset offset;
    void* buffer;
    int count;
    MPI_Datatype type;
    MPI_Status* status;
};

#define DATA it.buffer, it.count, it.type
#define AT it.file, it.offset, DATA
#define THEN(first, second) ((code = (first)) != MPI_SUCCESS ? code : (second))
#define WAITED(start) THEN(start, MPI_Wait(&request, it.status))
#define EACH_MANNER(verb, form, ...)                                                                           \
    (is(line, "manner", "nonblocking")  ? WAITED(MPI_File_i##verb##form(__VA_ARGS__, &request))                \
     : is(line, "manner", "collective") ? MPI_File_##verb##form##_all(__VA_ARGS__, it.status)                  \
     : is(line, "manner", "split")      ? THEN(MPI_File_##verb##form##_all_begin(__VA_ARGS__),                 \
                                               MPI_File_##verb##form##_all_end(it.file, it.buffer, it.status)) \
     : is(line, "manner", "nonblocking_collective")                                                            \
         ? WAITED(MPI_File_i##verb##form##_all(__VA_ARGS__, &request))                                         \
         : MPI_File_##verb##form(__VA_ARGS__, it.status))
#define EACH_WAY(verb)                                                                         \
    (is_shared && is_collective          ? MPI_File_##verb##_ordered(it.file, DATA, it.status) \
     : is_shared                         ? MPI_File_##verb##_shared(it.file, DATA, it.status)  \
     : is(line, "pointer", "individual") ? EACH_MANNER(verb, , it.file, DATA)                  \
                                         : EACH_MANNER(verb, _at, AT))

static int call_library(const char* line, int is_shared, int is_collective, struct Transfer it) {
    MPI_Request request = MPI_REQUEST_NULL;
    int code = MPI_SUCCESS;
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker) */
    return begins_with(line, "write") ? EACH_WAY(write) : EACH_WAY(read);
}

static void transfer_own_part(const char* line, int is_shared, int is_collective, struct Write part) {
    const int writes = begins_with(line, "write");
    const int spacing = *value_in(line, "buffer") && part.count > 0 ? 2 : 1;
    const int is_second = number(line, "second") && now.second != MPI_FILE_NULL && !is_collective &&
                          !*value_in(line, "pointer") && !is_shared && !number(line, "joined");
    MPI_Status status;
    memset(&status, 1, sizeof status); /* A library may leave it unset. */
    struct Transfer it = {
        is_second ? now.second : now.file,
        part.first,
        calloc(spacing * part.count + 1, now.geometry.width),
        spacing == 2 ? 1 : (int)part.count,
        spacing == 2 ? blocks_of(value_in(line, "buffer"), (int)part.count, 1, 2, now.element) : now.element,
        number(line, "ignores") ? MPI_STATUS_IGNORE : &status};
    for (long index = 0; writes && index < part.count; ++index) {
        store(it.buffer, spacing * index, value_by(&part, part.first + index));
    }
    for (long again = 0;
         again <= (writes && !is_shared && !*value_in(line, "pointer") ? number(line, "again") : 0);
         ++again) {
        CALL(call_library(line, is_shared, is_collective, it));
    }
    const long there = elements_before(&now.geometry, rank, now.content.size) - part.first;
    const long due = writes || there > part.count ? part.count : there > 0 ? there : 0;
    int counted = 0;
    if (it.status != MPI_STATUS_IGNORE && (writes || (now.unsettled == 0 && knows_places()))) {
        MPI_Get_elements(&status, it.type, &counted);
        expect(counted == due, "a wrong count");
    }
    for (long index = 0; !writes && index < due; ++index) {
        expect(holds(it.buffer, spacing * index,
                     value_at(&now.content, &now.geometry, rank, part.first + index)),
               "wrong data");
    }
    if (spacing == 2) {
        MPI_Type_free(&it.type);
    }
    free(it.buffer);
}

/* The step repeats with the next elements. In a common view each rank takes its turn of them. */
static void transfer(const char* line) {
    const int writes = begins_with(line, "write");
    const int is_shared = now.geometry.is_common && (now.is_sequential || is(line, "pointer", "shared"));
    const int is_collective = *value_in(line, "manner") && !is(line, "manner", "nonblocking");
    const int takes_turns = now.geometry.is_common && (writes || is_shared || !number(line, "same"));
    const long times = number(line, "repeats") + 1;
    if (!(writes ? now.may_write : now.may_read) ||
        (!is_collective && strstr(now.head, "no_indep_rw=true"))) {
        return;
    }
    long next = is_shared ? now.shared_pointer : number(line, "first");
    for (int each = 0; each < ranks; ++each) {
        const long room = writes || number(line, "past_end")
                              ? capacity_of(&now.geometry)
                              : elements_before(&now.geometry, each, now.content.size);
        const long most = ((room < capacity_of(&now.geometry) ? room : capacity_of(&now.geometry)) - next) /
                          (is_shared ? 1 : times);
        const long wanted = each > 0 && number(line, "alone") ? 0 : number(line, "count");
        struct Write part = {0, next, wanted < most ? wanted : most > 0 ? most : 0, 7919L * now.step + each,
                             3, 0};
        const int is_active = is_collective || each == 0 || !number(line, "alone");
        if (each == rank && is_active && !now.is_skipping) {
            if (is(line, "pointer", "individual") && !is_shared && now.pointer[each] != part.first) {
                CALL(MPI_File_seek(now.file, part.first, MPI_SEEK_SET));
            }
            struct Write one = part;
            for (long time = 0; time < (is_shared ? 1 : times); ++time, one.first += one.count) {
                transfer_own_part(line, is_shared, is_collective, one);
            }
        }
        if (is_shared && !is_collective && !number(line, "alone")) {
            CALL(MPI_Barrier(now.comm));
        }
        part.count *= is_shared ? 1 : times;
        if (is(line, "pointer", "individual") && !is_shared && is_active) {
            now.pointer[each] = number(line, "past_end") ? -1 : part.first + part.count;
        }
        if (writes && is_active) {
            add_write(&now.content, &now.geometry, each, part);
            now.unsettled |= is_collective ? -1 : 1 << each;
        }
        next += takes_turns ? part.count : 0;
    }
    now.shared_pointer = is_shared ? next : now.shared_pointer;
    if (number(line, "past_end")) {
        CALL(MPI_Barrier(now.comm)); /* or else a rank that is ahead may move the end */
    }
}

static void* append(void* write) {
    double value = 0;
    store(&value, 0, value_by(write, 0));
    for (long done = 0; done < ((struct Write*)write)->count / 2; ++done) {
        CALL(MPI_File_write(now.file, &value, 1, now.element, MPI_STATUS_IGNORE));
    }
    return NULL;
}

/* Two threads of a rank append the same value through its pointer, and then the ranks add one element. */
static void append_in_threads(const char* line) {
    struct Write part = {0, 0, number(line, "count") * 2, 7919L * now.step, 0, 0};
    struct Write last = {0, part.count, 1, part.value + 1, 0, 0};
    if (level != MPI_THREAD_MULTIPLE || !now.may_write || now.geometry.is_common ||
        part.count >= capacity_of(&now.geometry)) {
        return;
    }
    for (int each = 0; each < ranks; ++each) {
        add_write(&now.content, &now.geometry, each, part);
        add_write(&now.content, &now.geometry, each, last);
        now.pointer[each] = part.count + 1;
    }
    now.unsettled = -1;
    pthread_t other = 0;
    if (!now.is_skipping) {
        CALL(MPI_File_seek(now.file, 0, MPI_SEEK_SET));
        pthread_create(&other, NULL, append, &part);
        append(&part);
        pthread_join(other, NULL);
        transfer_own_part("write pointer=individual manner=collective", 0, 1, last);
    }
}

static void seek_to_the_end(const char* line) {
    const int is_shared = is(line, "pointer", "shared") && now.geometry.is_common;
    if (!knows_places() || now.geometry.dense_parity >= 0) {
        return;
    }
    if (now.unsettled != 0 && !(is_shared && now.unsettled == 1)) {
        meet();
    }
    MPI_Offset found = 0;
    for (int each = 0; each < ranks; ++each) {
        *(is_shared ? &now.shared_pointer : &now.pointer[each]) =
            elements_before(&now.geometry, each, now.content.size);
    }
    CALL((is_shared ? MPI_File_seek_shared : MPI_File_seek)(now.file, 0, MPI_SEEK_END));
    CALL((is_shared ? MPI_File_get_position_shared : MPI_File_get_position)(now.file, &found));
    expect(now.is_skipping || found == (is_shared ? now.shared_pointer : now.pointer[rank]), "a wrong end");
    CALL(MPI_Barrier(now.comm));
}

static void resize(const char* line) {
    const long size = place_of(&now.geometry, ranks - 1, number(line, "count"));
    const int preallocates = begins_with(line, "preallocate");
    if (now.may_write && knows_places() && (!preallocates || size < 64L << 20)) {
        meet();
        CALL((preallocates ? MPI_File_preallocate : MPI_File_set_size)(now.file, size));
        set_size(&now.content, preallocates && now.content.size > size ? now.content.size : size);
        now.unsettled = -1;
    }
}

static void make_a_mistake(void) {
    if (!is(now.head, "handler", "fatal") && !now.is_skipping && rank == 0) {
        now.handled = -1;
        expect(setjmp(way_out) != 0 ||
                   MPI_File_read_at(now.file, 0, &level, -1, now.element, MPI_STATUS_IGNORE) != MPI_SUCCESS,
               "no error");
        now.handled = 0;
    }
}

static void look_without_mpi(void) {
    meet();
    struct stat status;
    if (now.own_descriptor < 0 || !knows_places() || now.is_skipping) {
        return;
    }
    expect(fstat(now.own_descriptor, &status) == 0 && status.st_size == now.content.size, "a wrong size");
    for (const struct Write* write = now.content.writes; write != now.content.writes + now.content.count;
         ++write) {
        for (long index = write->first; index < write->first + write->count; index += write->count / 7 + 1) {
            double found = 0;
            pread(now.own_descriptor, &found, now.geometry.width,
                  place_of(&now.geometry, write->view, index));
            expect(holds(&found, 0, value_at(&now.content, &now.geometry, write->view, index)),
                   "a wrong file");
        }
    }
}

static void take_step(const char* line) {
    if (!number(line, "joined") ||
        (now.geometry.is_common && !begins_with(line, "seek") && !is(line, "pointer", "shared")) ||
        now.second != MPI_FILE_NULL || (now.geometry.is_common && begins_with(line, "read"))) {
        meet();
    }
    if (rank == number(line, "late_rank") % ranks && !now.is_skipping) {
        usleep(1000 * number(line, "late"));
    }
    if (begins_with(line, "write") || begins_with(line, "read")) {
        transfer(line);
    } else if (begins_with(line, "atomic") && !is(now.head, "own", "lock_all")) {
        CALL(MPI_File_set_atomicity(now.file, !number(line, "off")));
    } else if (now.is_sequential) {
        return;
    } else if (begins_with(line, "threads") && !strstr(now.head, "no_indep_rw=true")) {
        append_in_threads(line);
    } else if (begins_with(line, "seek")) {
        seek_to_the_end(line);
    } else if (begins_with(line, "set_size") || begins_with(line, "preallocate")) {
        resize(line);
    } else if (begins_with(line, "mistake")) {
        make_a_mistake();
    }
}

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
