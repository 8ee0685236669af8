/* The state of the program that wide.c is running, and how it opens and closes its file. */
#pragma once

#include <fcntl.h>
#include <setjmp.h>
#include <sys/stat.h>
#include <unistd.h>

#include "geometry.h"

enum { most_ranks = 8 };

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
