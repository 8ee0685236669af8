/* What the jobs on files share. The storage fails for real: it refuses a write past a limit on the size. */
#pragma once

#include <dlfcn.h>
#include <glob.h>
#include <signal.h>
#include <sys/resource.h>

#include "harm.h"

enum { block = 4096 * SCALE, pieces = 4 };

static inline void limit_size(rlim_t bytes) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    setrlimit(RLIMIT_FSIZE, &limit);
}

static inline void fill_storage_at(rlim_t bytes) {
    signal(SIGXFSZ, SIG_IGN);
    limit_size(bytes);
}

static inline void make_room(void) { limit_size(RLIM_INFINITY); }

/* See faulty_storage.c. */
static inline void set_fault(const char* variable, int value) {
    *(int*)dlsym(RTLD_DEFAULT, variable) = value;
}

static inline int class_of(int code) {
    int class = 0;
    MPI_Error_class(code, &class);
    return class;
}

/* Unguarded, ompio shares a semaphore between all files of one name on the node, so no two jobs use the same.
 */
struct Name {
    char text[64];
};

static inline struct Name new_name(MPI_Comm comm) {
    static _Atomic int made;
    struct Name name;
    snprintf(name.text, sizeof name.text, "%d-%d.dat", getpid(), made++);
    MPI_Bcast(name.text, sizeof name.text, MPI_CHAR, 0, comm);
    return name;
}

/* Each word of the job that has the form KEY=VALUE is a hint. */
static inline MPI_File open_named(MPI_Comm comm, const char* name) {
    MPI_Info hints = MPI_INFO_NULL;
    MPI_Info_create(&hints);
    for (char** word = words + 1; *word != NULL; ++word) {
        char key[64];
        char value[64];
        if (sscanf(*word, "%63[^=]=%63s", key, value) == 2) {
            MPI_Info_set(hints, key, value);
        }
    }
    MPI_File file = MPI_FILE_NULL;
    EXPECT(MPI_File_open(comm, name, MPI_MODE_CREATE | MPI_MODE_RDWR, hints, &file) == MPI_SUCCESS);
    MPI_Info_free(&hints);
    return file;
}

static inline MPI_File open_new(MPI_Comm comm) { return open_named(comm, new_name(comm).text); }

/* The ranks' blocks lie one after the other. */
static inline void view_own_block(MPI_File file) {
    MPI_File_set_view(file, (MPI_Offset)rank * block, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
}

/* The ranks take turns, with a piece of a block each. */
static inline void view_in_turns(MPI_File file) {
    MPI_Datatype piece = MPI_DATATYPE_NULL;
    MPI_Datatype turn = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(block / pieces, MPI_BYTE, &piece);
    MPI_Type_create_resized(piece, 0, (MPI_Aint)ranks * (block / pieces), &turn);
    MPI_Type_commit(&turn);
    MPI_File_set_view(file, (MPI_Offset)rank * (block / pieces), MPI_BYTE, turn, "native", MPI_INFO_NULL);
    MPI_Type_free(&turn);
    MPI_Type_free(&piece);
}

/* Writes a block of this rank's letter at the start of its view, and gives the first error. */
static inline int write_block(MPI_File file, const char* way, MPI_Status* status) {
    char bytes[block];
    memset(bytes, 'a' + rank, sizeof bytes);
    if (strcmp(way, "independent") == 0) {
        return MPI_File_write_at(file, 0, bytes, block, MPI_BYTE, status);
    }
    if (strcmp(way, "collective") == 0) {
        return MPI_File_write_at_all(file, 0, bytes, block, MPI_BYTE, status);
    }
    if (strcmp(way, "split") == 0) {
        const int code = MPI_File_write_at_all_begin(file, 0, bytes, block, MPI_BYTE);
        const int code_of_end = MPI_File_write_at_all_end(file, bytes, status);
        return code != MPI_SUCCESS ? code : code_of_end;
    }
    MPI_Request request = MPI_REQUEST_NULL;
    const int code = strcmp(way, "nonblocking") == 0
                         ? MPI_File_iwrite_at(file, 0, bytes, block, MPI_BYTE, &request)
                         : MPI_File_iwrite_at_all(file, 0, bytes, block, MPI_BYTE, &request);
    return code != MPI_SUCCESS ? code : MPI_Wait(&request, status);
}

#define FOR_EACH_WAY(way)                                                                                    \
    for (const char *const *each = (const char*const[]){"independent", "collective", "split", "nonblocking", \
                                                        "nonblocking_collective", NULL},                     \
                           *way = *each;                                                                     \
         way != NULL; way = *++each)                                                                         \
        if (has_word(way))

static inline int count_in(const MPI_Status* status) {
    int count = 0;
    MPI_Get_count(status, MPI_BYTE, &count);
    return count;
}

static inline void meet(MPI_File file, MPI_Comm comm) {
    MPI_File_sync(file);
    MPI_Barrier(comm);
    MPI_File_sync(file);
}

static inline int on_how_many(int condition, MPI_Comm comm) {
    int sum = condition != 0;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
    return sum;
}

/* A job that has lost data, and no error of the library's own for it, exits with 74 while the file is there.
 */
static inline void remove_files(MPI_Comm comm) {
    glob_t files;
    MPI_Barrier(comm);
    for (size_t index = 0, none = glob("*.dat", 0, NULL, &files); !none && index < files.gl_pathc; ++index) {
        unlink(files.gl_pathv[index]);
    }
    MPI_Barrier(comm);
}

/* Reads it without MPI. */
static inline int has_every_block(const char* name, MPI_Comm comm) {
    MPI_Barrier(comm);
    FILE* file = fopen(name, "r");
    int place = 0;
    while (file != NULL && fgetc(file) == 'a' + place / block) {
        ++place;
    }
    return file != NULL && fclose(file) == 0 && place == ranks * block;
}
