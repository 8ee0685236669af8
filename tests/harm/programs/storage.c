/* Jobs on storage that lacks something, with long paths, and with many calls. */
#include "../../programs/call_filter.h"
#include "harm.h"

enum { usual_mode = MPI_MODE_CREATE | MPI_MODE_RDWR };

static int failing_reads;

ssize_t pread(int descriptor, void* bytes, size_t size, off_t place) {
    if (failing_reads > 0) {
        --failing_reads;
        errno = EIO;
        return -1;
    }
    return syscall(SYS_pread64, descriptor, bytes, size, place);
}

static void fail_call(unsigned call, unsigned error) {
    EXPECT(filter_call(call, any_command, SECCOMP_RET_ERRNO | error) == 0);
}

static MPI_File open_as(MPI_Comm comm, const char* name, int mode) {
    MPI_File file = MPI_FILE_NULL;
    EXPECT(MPI_File_open(comm, name, mode, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    return file;
}

static long size_of(MPI_File file) {
    MPI_Offset size = 0;
    MPI_File_get_size(file, &size);
    return size;
}

/* ompio has room for 244 characters. */
static void long_path(MPI_Comm comm) {
    char path[400] = "";
    const size_t length = has_word("too_long") ? 300 : 244;
    memset(path, '/', length);
    path[0] = '.';
    path[length - 1] = 'f';
    MPI_File file = open_as(comm, path, usual_mode);
    MPI_File_close(&file);
}

static void logs_records(MPI_Comm comm) {
    MPI_File file = open_as(comm, "log", usual_mode | MPI_MODE_APPEND);
    MPI_File_write_shared(file, "own ", 4, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_write_ordered(file, "all ", 4, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_close(&file);
    file = open_as(comm, "log", MPI_MODE_RDONLY);
    EXPECT(size_of(file) == 8L * ranks);
    MPI_File_close(&file);
}

/* glibc then has no thread for its requests. */
static void at_the_limit_of_processes(MPI_Comm comm) {
    MPI_File file = open_as(comm, "data", usual_mode);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    const int own = rank + 7;
    int found = 0;
    int count = 0;
    fail_call(SYS_clone3, EAGAIN);
    fail_call(SYS_clone, EAGAIN);
    MPI_File_iwrite_at(file, 4L * rank, &own, 1, MPI_INT, &request);
    EXPECT(MPI_Wait(&request, &status) == MPI_SUCCESS); /* NOLINT: the call above has started it */
    MPI_File_iread_at(file, 4L * rank, &found, 1, MPI_INT, &request);
    EXPECT(MPI_Wait(&request, &status) == MPI_SUCCESS); /* NOLINT */
    MPI_Get_count(&status, MPI_INT, &count);
    EXPECT(MPI_File_close(&file) == MPI_SUCCESS && found == own && count == 1);
}

static void read_fails_once(MPI_Comm comm) {
    MPI_File file = open_as(comm, "data", usual_mode);
    char buffer[] = "....";
    int class = 0;
    MPI_File_write_at(file, 0, "abcdef", 6, MPI_CHAR, MPI_STATUS_IGNORE);
    failing_reads = 1;
    MPI_Error_class(MPI_File_read_at(file, 3, buffer + 1, 2, MPI_CHAR, MPI_STATUS_IGNORE), &class);
    EXPECT(class == MPI_ERR_IO && buffer[0] == '.');
    MPI_File_close(&file);
}

static void preallocates(MPI_Comm comm) {
    MPI_File file = open_as(comm, "data", usual_mode);
    char found[4] = "";
    if (has_word("without_fallocate")) {
        fail_call(SYS_fallocate, EOPNOTSUPP);
    }
    if (has_word("written")) {
        MPI_File_write_at(file, 3L * rank, "old", 3, MPI_CHAR, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(comm);
    EXPECT(MPI_File_preallocate(file, 40 << 20) == MPI_SUCCESS);
    MPI_Barrier(comm);
    MPI_File_read_at(file, 3L * rank, found, 3, MPI_CHAR, MPI_STATUS_IGNORE);
    EXPECT(size_of(file) == 40 << 20 && (!has_word("written") || strcmp(found, "old") == 0));
    MPI_File_close(&file);
}

static void gathers_again_and_again(MPI_Comm comm) {
    MPI_File file = open_as(comm, "data", usual_mode);
    for (int call = 0; call < (has_word("for_long") ? 1010 : 990); ++call) {
        MPI_File_write_at_all(file, 4L * rank, &call, 1, MPI_INT, MPI_STATUS_IGNORE);
    }
    MPI_File_close(&file);
}

/* All ranks but the last write columns of a table. The last opens the file by itself, and fills in one cell.
 */
static void opens_in_two_groups(MPI_Comm comm) {
    const int is_last = rank == ranks - 1;
    const int values[100] = {0};
    MPI_Comm group = MPI_COMM_NULL;
    MPI_Datatype column = MPI_DATATYPE_NULL;
    MPI_Comm_split(comm, is_last, rank, &group);
    MPI_Type_create_resized(MPI_INT, 0, 4L * (ranks + has_word("wider")), &column);
    MPI_Type_commit(&column);
    if (is_last && (has_word("in_turn") || has_word("after_a_sync"))) {
        MPI_Barrier(comm);
    }
    const int mode = usual_mode | (has_word("unique") ? MPI_MODE_UNIQUE_OPEN : 0);
    MPI_File file = open_as(group, is_last && has_word("apart") ? "other" : "data", mode);
    for (int step = 0; is_last && has_word("after_many_syncs") && step < 104; ++step) {
        MPI_File_write_at(file, 4L * rank, values, 1, MPI_INT, MPI_STATUS_IGNORE);
        if (step < 100) {
            MPI_File_sync(file);
        }
    }
    if (has_word("after_many_syncs")) {
        MPI_Barrier(comm);
    }
    MPI_File_write_at(file, 4L * rank, values, 1, MPI_INT, MPI_STATUS_IGNORE);
    if (!is_last && !has_word("without_gaps")) {
        MPI_File_set_view(file, 4L * rank, MPI_INT, column, "native", MPI_INFO_NULL);
        MPI_File_write_all(file, values, 100, MPI_INT, MPI_STATUS_IGNORE);
    }
    if (!is_last && has_word("after_a_sync")) {
        MPI_File_sync(file);
        MPI_Barrier(comm);
    }
    if (!has_word("in_turn")) {
        MPI_Barrier(comm);
    }
    MPI_File_close(&file);
    if (!is_last && has_word("in_turn")) {
        MPI_Barrier(comm);
    }
    MPI_Type_free(&column);
    MPI_Comm_free(&group);
}

/* Each pair has a file of its own, which its second rank opens only when it has to. */
static void defers_its_open(MPI_Comm comm) {
    const int values[8] = {0};
    MPI_Comm pair = MPI_COMM_NULL;
    MPI_Info hints = MPI_INFO_NULL;
    MPI_File file = MPI_FILE_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm_split(comm, rank / 2, rank, &pair);
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "romio_no_indep_rw", "true");
    MPI_File_open(pair, rank < 2 ? "first" : "second", usual_mode, hints, &file);
    MPI_File_iwrite_at_all(file, 32L * rank, values, 8, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT: the call above has started it */
    MPI_Barrier(comm);
    MPI_Info_set(hints, "romio_no_indep_rw", "false");
    MPI_File_set_info(file, hints);
    MPI_File_set_view(file, 1024L * (rank + 1), MPI_INT, vector_of(8, 2, MPI_INT), "native", MPI_INFO_NULL);
    MPI_File_write_at(file, 0, values, 8, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Barrier(comm);
    MPI_File_close(&file);
}

PLAY(SCENE(defers_its_open), SCENE(opens_in_two_groups), SCENE(long_path), SCENE(logs_records),
     SCENE(at_the_limit_of_processes), SCENE(read_fails_once), SCENE(preallocates),
     SCENE(gathers_again_and_again))
