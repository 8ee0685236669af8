/* Jobs that make the calls on files which librmaguard.so hooks: on Open MPI's kinds of path, or on their own.
 */
#include <errno.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "harm.h"

static int allocate_in(const char* path) {
    const int file = open(path, O_CREAT | O_RDWR, 0600);
    const int error = posix_fallocate(file, 0, 4096);
    close(file);
    return error;
}

/* What the launcher does while another removes their top folder, and with interrupted_once.c behind the
 * guard. */
static void session_files(MPI_Comm comm) {
    (void)comm;
    /* An observed job stops at its first failure, so the one that is counted comes first. */
    EXPECT(mkdir("ompi.other.0", 0700) == 0 && mkdir("ompi.other.0/pid.7", 0700) == 0);
    EXPECT(allocate_in("ompi.other.0/pid.7/interrupted") == 0);
    EXPECT(mkdir("ompi.host.0/pid.7/1", 0700) == 0);
    EXPECT(unlink("ompi.host.0/pid.7/1/vader_segment.host.2c.0") == 0);
}

static void own_files(MPI_Comm comm) {
    (void)comm;
    EXPECT(mkdir("results.1/pid.7/1", 0700) != 0 && errno == ENOENT);
    EXPECT(allocate_in("interrupted") == EINTR);
    EXPECT(unlink("vader_segment.1") != 0 && errno == ENOENT);
    EXPECT(unlink("osc_rdma.host.2c.4") != 0 && errno == ENOENT);
}

static void own_tmpdir(MPI_Comm comm) {
    (void)comm;
    EXPECT(strchr(getenv("TMPDIR"), ',') != NULL);
}

/* The limit is raised as a process starts, so a child shows it. */
static void highest_limit(MPI_Comm comm) {
    (void)comm;
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max / 2;
    setrlimit(RLIMIT_NOFILE, &limit);
    EXPECT(system("exec bash -c '[ $(ulimit -Sn) = $(ulimit -Hn) ]'") == 0);
}

PLAY(SCENE(session_files), SCENE(own_files), SCENE(own_tmpdir), SCENE(highest_limit))
