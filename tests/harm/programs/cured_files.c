/* Jobs on files that lose data in silence, crash or hang without the guard. */
#include <semaphore.h>
#include <sys/wait.h>
#include <sysexits.h>

#include "files.h"

static void short_writes(MPI_Comm comm) {
    const struct Name name = new_name(comm);
    MPI_File file = open_named(comm, name.text);
    view_own_block(file);
    set_fault("writes_are_halved", 1);
    EXPECT(write_block(file, "independent", MPI_STATUS_IGNORE) == MPI_SUCCESS);
    set_fault("writes_are_halved", 0);
    EXPECT(MPI_File_close(&file) == MPI_SUCCESS && has_every_block(name.text, comm));
}

/* The other rank would wait for that lock in its next write. */
static void lock_after_failure(MPI_Comm comm) {
    const struct Name name = new_name(comm);
    MPI_File file = open_named(comm, name.text);
    view_in_turns(file);
    if (rank == 1) {
        fill_storage_at(0);
        EXPECT(class_of(write_block(file, "independent", MPI_STATUS_IGNORE)) == MPI_ERR_IO);
        make_room();
    }
    MPI_Barrier(comm);
    if (rank == 0) {
        struct flock wanted = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
        const int own = open(name.text, O_WRONLY);
        EXPECT(fcntl(own, F_GETLK, &wanted) == 0 && wanted.l_type == F_UNLCK && close(own) == 0);
    }
    MPI_Barrier(comm);
    EXPECT(MPI_File_close(&file) == MPI_SUCCESS);
}

/* The first of several rounds fails, and on the first rank only. Under ROMIO all get the error from
 * one call, and under ompio that rank gets it from the sync. */
static void rounds(MPI_Comm comm) {
    MPI_File file = open_new(comm);
    view_in_turns(file);
    fill_storage_at(rank == 0 ? 0 : RLIM_INFINITY);
    const int code = write_block(file, "collective", MPI_STATUS_IGNORE);
    make_room();
    EXPECT((code != MPI_SUCCESS) == has_word("at_write"));
    EXPECT((MPI_File_sync(file) != MPI_SUCCESS) == (has_word("at_sync") && rank == 0));
    EXPECT(MPI_File_close(&file) == MPI_SUCCESS);
    remove_files(comm);
}

/* The last rank's write fails. */
static int lose_last_block(MPI_File file, const char* way) {
    view_own_block(file);
    fill_storage_at((rlim_t)(ranks - 1) * block + (has_word("midway") ? block / 2 : 0));
    const int code = write_block(file, way, MPI_STATUS_IGNORE);
    make_room();
    return code;
}

static void told_at_once(MPI_Comm comm) {
    FOR_EACH_WAY(way) {
        MPI_File file = open_new(comm);
        EXPECT((lose_last_block(file, way) != MPI_SUCCESS) == (rank == ranks - 1));
        EXPECT(MPI_File_sync(file) == MPI_SUCCESS);
        EXPECT(MPI_File_close(&file) == MPI_SUCCESS);
    }
    if (!has_word("split")) {
        remove_files(comm);
    }
}

static void told_later(MPI_Comm comm) {
    FOR_EACH_WAY(way) {
        for (int syncs = 0; syncs <= has_word("sync"); ++syncs) {
            MPI_File file = open_new(comm);
            EXPECT(lose_last_block(file, way) == MPI_SUCCESS);
            const int code = syncs ? MPI_File_sync(file) : MPI_File_close(&file);
            EXPECT(class_of(code) == (rank == ranks - 1 ? MPI_ERR_IO : MPI_SUCCESS));
            EXPECT(!syncs || MPI_File_close(&file) == MPI_SUCCESS);
        }
    }
    remove_files(comm);
}

static int handled;

static void handle(MPI_File* file, int* code, ...) {
    (void)file;
    handled += class_of(*code) == MPI_ERR_QUOTA;
}

static void failed_close(MPI_Comm comm) {
    MPI_File file = open_new(comm);
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    MPI_File_create_errhandler(handle, &handler);
    MPI_File_set_errhandler(file, handler);
    MPI_Errhandler_free(&handler);
    set_fault("closes_fail", rank == ranks - 1);
    const int is_told = rank == ranks - 1;
    EXPECT(class_of(MPI_File_close(&file)) == (is_told ? MPI_ERR_QUOTA : MPI_SUCCESS) && handled == is_told);
    set_fault("closes_fail", 0);
    remove_files(comm);
}

static void many_files(MPI_Comm comm) {
    enum { files = 1100 };
    static MPI_File file[files];
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    for (int index = 0; index < files; ++index) {
        file[index] = open_new(comm);
    }
    lose_last_block(file[files - 1], "collective");
    for (int index = 0; index < files; ++index) {
        EXPECT((MPI_File_close(&file[index]) != MPI_SUCCESS) == (index == files - 1 && rank == ranks - 1));
    }
    remove_files(comm);
}

/* It stands for another job's, whose name ompio would remove. If it is "taken", ompio would wait for it. */
static void foreign_semaphore(MPI_Comm comm) {
    const struct Name name = new_name(comm);
    char semaphore[sizeof name + 8];
    snprintf(semaphore, sizeof semaphore, "/OMPIO_%s", name.text);
    EXPECT(rank != 0 || sem_close(sem_open(semaphore, O_CREAT, 0600, has_word("taken") ? 0 : 1)) == 0);
    MPI_Barrier(comm);
    MPI_File file = open_named(comm, name.text);
    EXPECT(MPI_File_write_shared(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    EXPECT(MPI_File_close(&file) == MPI_SUCCESS);
    EXPECT(rank != 0 || sem_unlink(semaphore) == 0);
    MPI_Barrier(comm); /* mpirun can hang if one rank aborts while another finalizes. */
}

/* No call tells it, and the file goes on under another name. */
static void never_told(MPI_Comm comm) {
    const struct Name name = new_name(comm);
    MPI_File file = open_named(comm, name.text);
    EXPECT(lose_last_block(file, "nonblocking") == MPI_SUCCESS);
    MPI_File_close(&file);
    EXPECT(rank != 0 || rename(name.text, "renamed") == 0);
}

/* For never_told, each rank is the child of a process that expects its status. */
static int watch(pid_t child, int rank_is_last) {
    int status = 0;
    return waitpid(child, &status, 0) != child || !WIFEXITED(status) ||
           WEXITSTATUS(status) != (rank_is_last ? EX_IOERR : 0);
}

int main(int argc, char** argv) {
    static const struct Scene scenes[] = {SCENE(short_writes), SCENE(lock_after_failure), SCENE(rounds),
                                          SCENE(told_at_once), SCENE(told_later),         SCENE(failed_close),
                                          SCENE(many_files),   SCENE(foreign_semaphore),  SCENE(never_told),
                                          {NULL, NULL}};
    words = argv;
    const pid_t child = has_word("never_told") ? fork() : 0;
    if (child == 0) {
        return play(argc, argv, scenes);
    }
    const char* own_rank =
        getenv("OMPI_COMM_WORLD_RANK") ? getenv("OMPI_COMM_WORLD_RANK") : getenv("PMI_RANK");
    return watch(child, strcmp(own_rank, "1") == 0);
}
