/* Stands for a harmful mend: it acts only in a process that has the guard, as PLANTED_MEND says.
 * PLANTED_DELAY does to the patient runs what a loaded machine does now and then. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int has(const char* variable, const char* part) {
    const char* const value = getenv(variable);
    return value != NULL && strstr(value, part) != NULL;
}

static int is_guarded(void) { return has("LD_PRELOAD", "librmaguard.so"); }

static int planted(const char* name) { return is_guarded() && has("PLANTED_MEND", name); }

static int delayed(const char* name) {
    return has("RMAGUARD_EXPLORE", "watch\n") && has("PLANTED_DELAY", name);
}

/* The parent of vfork cannot run, and is not asleep by choice, like one that waits for a core or a disk. */
static void be_kept_from_running(void) {
    const pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0) {
        usleep(600000); /* NOLINT(clang-analyzer-unix.Vfork) */
        _exit(0);
    }
    waitpid(child, NULL, 0);
}

int MPI_Win_lock_all(int assertion, MPI_Win window) {
    const int code = PMPI_Win_lock_all(assertion, window);
    int own = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &own);
    for (int left = own == 0 && delayed("rank-0-lingers") ? 50 : 0, found = 0; left > 0; --left) {
        usleep(200);
        PMPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    }
    return code;
}

/* Rank 0 has posted the receives, but answers only while it is in MPI. */
static void shake_hands(void) {
    int own = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &own);
    if (own == 1) {
        PMPI_Ssend(NULL, 0, MPI_BYTE, 0, 99, MPI_COMM_WORLD);
    }
}

int MPI_Init_thread(int* count, char*** arguments, int wanted, int* level) {
    const int code = PMPI_Init_thread(count, arguments, wanted, level);
    int own = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &own);
    for (int left = own == 0 && planted("get-waits") ? 100000 : 0; left > 0; --left) {
        MPI_Request request = MPI_REQUEST_NULL;
        PMPI_Irecv(NULL, 0, MPI_BYTE, 1, 99, MPI_COMM_WORLD, &request);
        PMPI_Request_free(&request); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    }
    return code;
}

int MPI_Get(void* origin, int count, MPI_Datatype type, int rank, MPI_Aint place, int target_count,
            MPI_Datatype target_type, MPI_Win window) {
    static int gets = 0;
    if (delayed("slow-once-unguarded") ? !is_guarded() && gets++ == 0
                                       : delayed("slow-guarded") && is_guarded()) {
        be_kept_from_running();
    }
    if (planted("get-waits")) {
        shake_hands();
    } else if (planted("get-fails") && count == 3) {
        return MPI_ERR_INTERN;
    } else if (planted("get-stops-short") && count == 3 && target_count == 3) {
        target_count = count = 2;
    }
    return PMPI_Get(origin, count, type, rank, place, target_count, target_type, window);
}
