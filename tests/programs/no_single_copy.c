/* Uses a created window and a long message where ranks may not read each other's memory, as under a strict
 * kernel.yama.ptrace_scope. That setting is the whole machine's, so a filter gives the same EPERM here.
 *
 * With an argument, the filter kills a process that tries, and the job only starts and ends. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <mpi.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum { cells = 1 << 17 };
static _Alignas(16) long own[cells], fetched[cells], received[cells];

static int forbid_single_copy(int kills) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, kills ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

int main(int argc, char** argv) {
    if (forbid_single_copy(argc > 1)) {
        perror("seccomp");
        return 1;
    }
    MPI_Init(&argc, &argv);
    if (argc > 1) {
        puts("started");
        return MPI_Finalize();
    }
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const int peer = 1 - rank;
    for (long cell = 0; cell < cells; ++cell) {
        own[cell] = 2 * cell + rank;
    }
    MPI_Win window;
    MPI_Win_create(own, sizeof own, sizeof *own, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Get(fetched, cells, MPI_LONG, peer, 0, cells, MPI_LONG, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    MPI_Sendrecv(own, cells, MPI_LONG, peer, 0, received, cells, MPI_LONG, peer, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    long wrong = 0;
    for (long cell = 0; cell < cells; ++cell) {
        wrong += fetched[cell] != 2 * cell + peer || received[cell] != 2 * cell + peer;
    }
    printf("%ld wrong\n", wrong);
    return MPI_Finalize();
}
