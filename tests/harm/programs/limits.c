/* Jobs that print how much of some resource is left to them, after they have used windows. */
#include <dirent.h>
#include <sys/resource.h>

#include "harm.h"

static struct Window use_a_window(MPI_Comm comm) {
    struct Window window = make_window(comm);
    MPI_Group all = MPI_GROUP_NULL;
    MPI_Comm_group(comm, &all);
    MPI_Win_post(all, 0, window.handle);
    MPI_Win_start(all, 0, window.handle);
    MPI_Win_complete(window.handle);
    MPI_Win_wait(window.handle);
    MPI_Group_free(&all);
    return window;
}

/* MPICH has 2048. Open MPI has more than a test can make, but numbers each from the lowest that is free. */
static void communicators(MPI_Comm comm) {
    enum { most = 2100, with_windows = 3 };
    static MPI_Comm made[most];
    struct Window windows[with_windows];
    int count = 0;
    for (; count < with_windows; ++count) {
        MPI_Comm_dup(comm, &made[count]);
        windows[count] = use_a_window(made[count]);
    }
    free_window(&windows[0], comm);
    count = use_up_communicators(made, count, most);
    for (int index = 1; index < with_windows; ++index) {
        free_window(&windows[index], comm);
    }
    while (count > 0) {
        MPI_Comm_free(&made[--count]);
    }
}

static int open_all_that_is_left(int* files, int most) {
    int count = 0;
    while (count < most && (files[count] = open("/dev/null", O_RDONLY)) >= 0) {
        ++count;
    }
    return count;
}

/* Counts them, and then makes a window and ends with as few as the library needs. */
static void descriptors(MPI_Comm comm) {
    enum { most = 256 };
    const int spare = has_word("descriptors") ? 1 : 64; /* UCX opens dozens for a window. */
    struct Window window = use_a_window(comm);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    say("may have %lu descriptors", (unsigned long)limit.rlim_cur);
    limit.rlim_cur = most;
    setrlimit(RLIMIT_NOFILE, &limit);
    int files[most];
    int count = open_all_that_is_left(files, most);
    say("opened %d files", count);
    for (int index = 0; index < spare && count > 0; ++index) {
        close(files[--count]);
    }
    MPI_Barrier(comm);
    struct Window another = use_a_window(comm);
    free_window(&another, comm);
    free_window(&window, comm);
    while (count > 0) {
        close(files[--count]);
    }
}

/* More than any table of the guard has places for, each with a lock of its own. */
static void windows(MPI_Comm comm) {
    enum { most = 300 };
    static struct Window made[most];
    const int next = (rank + 1) % ranks;
    for (int index = 0; index < most; ++index) {
        made[index] = make_window(comm);
        MPI_Win_lock(MPI_LOCK_SHARED, next, 0, made[index].handle);
        MPI_Accumulate(&index, 1, MPI_INT, next, 0, 1, MPI_INT, MPI_SUM, made[index].handle);
        MPI_Win_flush_all(made[index].handle);
        MPI_Win_unlock(next, made[index].handle);
    }
    MPI_Barrier(comm);
    for (int index = 0; index < most; ++index) {
        EXPECT(*(int*)made[index].memory == index);
        free_window(&made[index], comm);
    }
}

static void own_threads(MPI_Comm comm) {
    struct Window window = use_a_window(comm);
    DIR* tasks = opendir("/proc/self/task");
    int count = 0;
    while (readdir(tasks) != NULL) {
        ++count;
    }
    closedir(tasks);
    say("has %d threads", count - 2);
    free_window(&window, comm);
}

static void all_but_windows(MPI_Comm comm) {
    own_threads(comm);
    communicators(comm);
    descriptors(comm);
}

PLAY(SCENE(all_but_windows), SCENE(descriptors), SCENE(windows))
