/* Jobs on files that are right without the guard, though the storage fails under many of them. */
#include <errno.h>

#include "files.h"

enum { by_count = 1, by_error };

/* Says what the library has made of a write, and gives how that shows a failure, or 0. */
static int write_carefully(MPI_File file, const char* way) {
    MPI_Status status;
    int count = 0;
    const int code = write_block(file, way, &status);
    if (code == MPI_SUCCESS) {
        MPI_Get_count(&status, MPI_BYTE, &count);
    }
    say("%s write: class %d, count %d", way, class_of(code), count);
    return code != MPI_SUCCESS ? by_error : count != block ? by_count : 0;
}

enum Recovery { by_another_rank, by_truncating, by_giving_up, recoveries };

static void recover(MPI_Comm comm, const char* way, enum Recovery recovery) {
    const struct Name name = new_name(comm);
    MPI_File file = open_named(comm, name.text);
    view_own_block(file);
    if (has_word("atomic")) {
        MPI_File_set_atomicity(file, 1);
    }
    fill_storage_at(has_word("midway") ? block + block / 2 : block);
    const int failure = write_carefully(file, way);
    EXPECT(on_how_many(failure, comm) > 0);
    make_room();
    if (recovery == by_another_rank && rank == 0) {
        char bytes[block];
        memset(bytes, 'b', sizeof bytes);
        EXPECT(MPI_File_write_at(file, block, bytes, block, MPI_BYTE, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    } else if (recovery == by_truncating) {
        EXPECT(MPI_File_set_size(file, block) == MPI_SUCCESS);
    }
    EXPECT(MPI_File_close(&file) == MPI_SUCCESS);
    EXPECT(has_every_block(name.text, comm) == (recovery == by_another_rank));
    if (on_how_many(failure == by_error, comm) == 0 && recovery == by_giving_up && rank == 0) {
        unlink(name.text);
    }
}

static void recovery(MPI_Comm comm) {
    FOR_EACH_WAY(way) {
        for (enum Recovery each_recovery = 0; each_recovery < recoveries; ++each_recovery) {
            recover(comm, way, each_recovery);
        }
    }
}

/* One rank writes for all. With the hint cb_buffer_size that takes rounds, and only the last one fails. */
static void gathered(MPI_Comm comm) {
    MPI_File file = open_new(comm);
    view_in_turns(file);
    fill_storage_at(has_word("from_the_start") ? 0 : ranks * block - block / pieces);
    EXPECT(on_how_many(write_carefully(file, "collective"), comm) > 0);
    make_room();
    EXPECT(MPI_File_close(&file) == MPI_SUCCESS);
}

/* It relies on every rank getting the error from the same call. */
static void until_full(MPI_Comm comm) {
    enum { fitting = 300 };
    MPI_File file = open_new(comm);
    view_in_turns(file);
    fill_storage_at((rlim_t)fitting * ranks * block);
    const char bytes[block] = {0};
    int written = 0;
    while (written <= fitting &&
           MPI_File_write_all(file, bytes, block, MPI_BYTE, MPI_STATUS_IGNORE) == MPI_SUCCESS) {
        ++written;
    }
    make_room();
    EXPECT(written == fitting);
    EXPECT(MPI_File_close(&file) == MPI_SUCCESS);
}

/* ROMIO goes on by itself with a write that is cut short, however often. */
static void halved_sieve(MPI_Comm comm) {
    MPI_File file = open_new(comm);
    MPI_File_set_size(file, (MPI_Offset)ranks * block);
    view_in_turns(file);
    set_fault("writes_are_halved", 1);
    EXPECT(write_carefully(file, "independent") == 0);
    EXPECT(MPI_File_close(&file) == MPI_SUCCESS);
}

/* One more write at the limit would kill it. */
static void stops_at_short_count(MPI_Comm comm) {
    MPI_File file = open_new(comm);
    view_own_block(file);
    limit_size(block + block / 2);
    EXPECT(write_carefully(file, "independent") == (rank == 1));
    make_room();
    EXPECT(MPI_File_close(&file) == MPI_SUCCESS);
    remove_files(comm);
}

/* It never looks for an error, but what it has lost is of no use by the end. */
static void superseded(MPI_Comm comm) {
    for (int truncates = 0; truncates < 2; ++truncates) {
        MPI_File file = open_new(comm);
        view_own_block(file);
        fill_storage_at(block);
        write_block(file, "collective", MPI_STATUS_IGNORE);
        make_room();
        EXPECT((truncates ? MPI_File_set_size(file, block)
                          : write_block(file, "collective", MPI_STATUS_IGNORE)) == MPI_SUCCESS);
        EXPECT(MPI_File_close(&file) == MPI_SUCCESS);
    }
}

static const MPI_Offset full = (MPI_Offset)1 << 32;

/* Every other write fails. */
static void* write_by_turns(void* file) {
    for (int turn = 0; turn < 100; ++turn) {
        MPI_Status status;
        int count = 0;
        if (MPI_File_write_at(*(MPI_File*)file, turn % 2 * full, &turn, 1, MPI_INT, &status) == MPI_SUCCESS) {
            MPI_Get_count(&status, MPI_INT, &count);
        }
        EXPECT(count == 1 - turn % 2);
    }
    return NULL;
}

static void file_for_each_thread(MPI_Comm comm) {
    enum { threads = 3 };
    MPI_File file[threads];
    pthread_t thread[threads];
    for (int index = 0; index < threads; ++index) {
        file[index] = open_new(MPI_COMM_SELF);
    }
    fill_storage_at(full);
    for (int index = 0; index < threads; ++index) {
        EXPECT(pthread_create(&thread[index], NULL, write_by_turns, &file[index]) == 0);
    }
    for (int index = 0; index < threads; ++index) {
        pthread_join(thread[index], NULL);
    }
    for (int index = 0; index < threads; ++index) {
        EXPECT(MPI_File_close(&file[index]) == MPI_SUCCESS);
    }
    remove_files(comm);
}

/* What it does to an open MPI file through a descriptor of its own is its own affair. */
static void own_descriptor(MPI_Comm comm) {
    const struct Name name = new_name(comm);
    MPI_File file = open_named(comm, name.text);
    view_own_block(file);
    EXPECT(write_block(file, "nonblocking", MPI_STATUS_IGNORE) == MPI_SUCCESS);
    const int own = open(name.text, O_WRONLY);
    const off_t end = (off_t)ranks * block + 2;
    fill_storage_at(end);
    errno = 0;
    EXPECT(pwrite(own, "four", 4, end - 2) == 2 && errno == 0);
    EXPECT(pwrite(own, "four", 4, end) == -1 && errno == EFBIG);
    make_room();
    EXPECT(close(own) == 0);
    EXPECT(MPI_File_sync(file) == MPI_SUCCESS);
    EXPECT(MPI_File_close(&file) == MPI_SUCCESS);
}

/* The shared pointer is in a file beside the data, and only that one fails to close. */
static void failing_side_file(MPI_Comm comm) {
    MPI_File file = open_new(comm);
    EXPECT(MPI_File_write_shared(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    set_fault("side_closes_fail", 1);
    EXPECT(MPI_File_close(&file) == MPI_SUCCESS);
    set_fault("side_closes_fail", 0);
}

/* The last rank computes until the first is past the calls that the words name. */
static void late_rank(MPI_Comm comm) {
    MPI_File file = open_new(comm);
    view_own_block(file);
    if (rank == ranks - 1) {
        await_flag("past");
    }
    FOR_EACH_WAY(way) { EXPECT(write_block(file, way, MPI_STATUS_IGNORE) == MPI_SUCCESS); }
    EXPECT(!has_word("sync") || MPI_File_sync(file) == MPI_SUCCESS);
    raise_flag("past");
    EXPECT(MPI_File_close(&file) == MPI_SUCCESS);
}

/* ompio refuses such a mode without a word to the other ranks. */
static void refused_open(MPI_Comm comm) {
    MPI_File file = MPI_FILE_NULL;
    if (rank == ranks - 1) {
        await_flag("past");
    }
    const int code = MPI_File_open(comm, "none", MPI_MODE_RDONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
    raise_flag("past");
    EXPECT(class_of(code) == MPI_ERR_AMODE);
}

/* Prints what is left while files are open, and after one has failed. Open MPI numbers its communicators
 * from the lowest that is free. */
static void resources(MPI_Comm comm) {
    enum { files = 3, most = 2100 };
    static MPI_Comm made[most];
    MPI_File file[files];
    for (int index = 0; index < files; ++index) {
        file[index] = open_new(comm);
    }
    int count = use_up_communicators(made, 0, most);
    while (count > 0) {
        MPI_Comm_free(&made[--count]);
    }
    fill_storage_at(0);
    EXPECT(write_carefully(file[0], "independent"));
    make_room();
    for (int index = 0; index < files; ++index) {
        EXPECT(MPI_File_close(&file[index]) == MPI_SUCCESS);
    }
    remove_files(comm);
    for (int descriptor = 0; descriptor < 1024; ++descriptor) {
        count += fcntl(descriptor, F_GETFD) >= 0;
    }
    say("has %d descriptors", count);
}

static void plain(MPI_Comm comm) {
    const struct Name name = new_name(comm);
    MPI_File file = open_named(comm, name.text);
    char bytes[block];
    memset(bytes, 'a' + rank, sizeof bytes);
    for (int turn = 0; turn < ranks; ++turn) {
        EXPECT(turn != rank ||
               MPI_File_write_shared(file, bytes, block, MPI_BYTE, MPI_STATUS_IGNORE) == MPI_SUCCESS);
        MPI_Barrier(comm);
    }
    EXPECT(MPI_File_sync(file) == MPI_SUCCESS && has_every_block(name.text, comm));
    view_own_block(file);
    EXPECT(!write_carefully(file, "collective") && !write_carefully(file, "split"));
    EXPECT(MPI_File_close(&file) == MPI_SUCCESS && has_every_block(name.text, comm));
}

/* The last rank gives up while the others close. */
static void dies_alone(MPI_Comm comm) {
    MPI_File file = open_new(comm);
    if (rank == ranks - 1) {
        await_flag("closing");
        MPI_Abort(comm, 7);
    }
    raise_flag("closing");
    MPI_File_close(&file);
}

PLAY(SCENE(recovery), SCENE(gathered), SCENE(until_full), SCENE(halved_sieve), SCENE(stops_at_short_count),
     SCENE(superseded), SCENE(file_for_each_thread), SCENE(own_descriptor), SCENE(failing_side_file),
     SCENE(late_rank), SCENE(refused_open), SCENE(resources), SCENE(plain), SCENE(dies_alone))
