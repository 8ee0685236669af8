/* The other steps of wide.c, and the choice among them all. */
#pragma once

#include <pthread.h>

#include "wide_transfers.h"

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
