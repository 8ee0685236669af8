// Cases that go wrong on purpose, in each way that the runner must tell apart.
#include <fcntl.h>
#include <sys/shm.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "harness.hpp"

namespace harness {
namespace {

const Needs pair = Needs().ranks(2);
bool poisoned = false;

void on_rank_1(const std::function<void()>& action) {
    if (world_rank() == 1) {
        action();
    }
    world().barrier();
}

// Open MPI's launcher may overlook an exit if the connection closes first, so a child holds that until the
// status has been taken.
void exit_with_3() {
    const pid_t rank = getpid();
    for (const bool is_child = fork() == 0; is_child && kill(rank, 0) == 0;) {
        usleep(10'000);
    }
    _exit(3);
}

// clang-format off
CASE(Planted, Passes, pair) { EXPECT_EQ(world_size(), 2); }
CASE(Planted, Crashes, pair) { on_rank_1([] { raise(SIGSEGV); }); }
CASE(Planted, Exits, pair) { on_rank_1(exit_with_3); }
CASE(Planted, FailsAnAssertionAlone, pair) { on_rank_1([] { ASSERT_EQ(6 * 9, 42); }); }
CASE(Planted, GetsAnError, pair) { on_rank_1([] { CHECKED(MPI_Send("", 1, MPI_CHAR, 99, 0, world())); }); }
CASE(Planted, Throws, pair) { on_rank_1([] { throw std::runtime_error("a bug in the case"); }); }
CASE(Planted, Warns, pair) { on_rank_1([] { fputs("a planted warning\n", stderr); }); }
CASE(Planted, IsUnsupported, pair) { unsupported("a planted reason"); }
CASE(Planted, Poisons, pair) { poisoned = true; }
CASE(Planted, FailsAfterPoison, pair) { EXPECT_FALSE(poisoned); }
CASE(Planted, Taints, Needs(pair).taints()) { poisoned = true; fail("wrong data", "an overrun"); }
CASE(Planted, PassesAfterTaint, pair) { world().barrier(); }
CASE(Planted, CrashesOnlyAfterTaint, pair) { if (poisoned) { std::abort(); } }
CASE(Planted, FailsAlsoWithoutTaint, pair) { fail("wrong data", "its own fault"); }
// clang-format on

CASE(Planted, NeverInjects, pair) {
    const Interception idle(Goal::required("no call was failed"), [](const Call&) { return 0; });
}

CASE(Planted, InjectsOnOneRank, pair) {
    const Interception failing(Goal::required("no call was failed"),
                               [](const Call& call) { return is(call, "access") ? EIO : 0; });
    on_rank_1([] { EXPECT_EQ(access("/", F_OK), -1); });
}

PROGRAM(job_that_stops_early) {
    start_mpi();
    finish_mpi();
    _exit(0);
}

CASE(Planted, TrustsAJobThatDidNothing, Needs(pair).stage()) {
    expect_success(Job(job_that_stops_early).run());
}

CASE(Planted, Hangs, pair) {
    const FactScope facts(Facts{{"shape", "planted"}});
    on_rank_1([] { CHECKED(MPI_Recv(nullptr, 0, MPI_INT, 0, 0, world(), MPI_STATUS_IGNORE)); });
}

CASE(Planted, PollsForEver, pair) {
    const Polling polling;
    for (int found = 0; found == 0;) {
        CHECKED(MPI_Iprobe(0, 7, world(), &found, MPI_STATUS_IGNORE));
    }
}

CASE(Planted, IsSlowButMoves, pair) {
    for (int round = 0; round < 8; ++round) {
        on_rank_1([] { usleep(400'000); });
    }
}

CASE(Planted, OverwritesAGuard, pair) {
    const Window window(world(), Flavor::allocate, 4);
    window.data()[4] = 0;
}

CASE(Planted, LeavesASegment, pair) {
    on_rank_1(
        [] { close(open(text("/dev/shm/rmaguard_planted.", getpid()).c_str(), O_CREAT | O_RDWR, 0600)); });
}

CASE(Planted, LeavesSystemV, pair) {
    on_rank_1([] { EXPECT_GE(shmget(IPC_PRIVATE, 12345, IPC_CREAT | 0600), 0); });
}

CASE(Planted, LeavesATemporaryFile, pair) {
    on_rank_1([] { std::ofstream(text(getenv("TMPDIR"), "/planted")) << "left"; });
}

CASE(Planted, LeavesADescriptor, pair) {
    const std::string path = text(getenv("TMPDIR"), "/osc_planted.", world_rank());
    EXPECT_EQ(ftruncate(open(path.c_str(), O_CREAT | O_RDWR, 0600), 1), 0);
    unlink(path.c_str());
}

CASE(Planted, LeavesAProcess, pair) {
    on_rank_1([] { EXPECT_EQ(system("setsid sleep 1234 >/dev/null 2>&1 </dev/null &"), 0); });
}

CASE(Planted, ShowsItsEnvironment, pair) {
    for (const char* name : {"TMPDIR", "LD_PRELOAD", "PLANTED"}) {
        fail("error", text(name, '=', getenv(name) != nullptr ? getenv(name) : ""));
    }
}

}  // namespace
}  // namespace harness
