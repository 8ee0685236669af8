// A job works where the ranks may not read each other's memory, as under the filter of many containers.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "harness.hpp"

namespace harness {
namespace {

bool forbid_single_copy() {
    sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                           BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 1, 0),
                           BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
                           BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                           BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    const sock_fprog filter{std::size(rules), rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

CASE(ForbiddenSingleCopy, LeavesACreatedWindowWorking, Needs().ranks(2).own_job()) {
    const bool is_forbidden = is_open_mpi() && forbid_single_copy();
    start_mpi();
    if (!is_forbidden) {
        unsupported("this MPI has no vader or sm transport, or the kernel has no filters for system calls");
    }
    note("a filter refuses process_vm_readv", {{"condition", "no_single_copy"}});
    constexpr int cells = 50'000;
    std::vector<int> own(cells, world_rank() + 1);
    std::vector<int> fetched(cells);
    MPI_Win window = MPI_WIN_NULL;
    CHECKED(MPI_Win_create(own.data(), sizeof(int) * cells, sizeof(int), MPI_INFO_NULL, world(), &window));
    // A library that tries again for ever would fill the disk with its complaints.
    int tries = 0;
    const Interception watch(Goal::none(), [&](const Call& call) {
        if (is(call, "process_vm_readv") && ++tries == 20) {
            fail("hang", "MPI_Get tries the forbidden call again and again", {{"problem", "endless_tries"}});
            abandon_launch();
        }
        return 0;
    });
    expect_library_to_complain();
    CHECKED(MPI_Win_fence(0, window));
    CHECKED(MPI_Get(fetched.data(), cells, MPI_INT, world().next(), 0, cells, MPI_INT, window));
    CHECKED(MPI_Win_fence(0, window));
    EXPECT_EQ(std::count(fetched.begin(), fetched.end(), world().next() + 1), cells);
    CHECKED(MPI_Win_free(&window));
}

}  // namespace
}  // namespace harness
