/* The steps of wide.c that read and write, in every way. */
#pragma once

#include "wide_file.h"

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
