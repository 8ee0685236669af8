// teardown-gate, for vader-unlink-race.
//
// The first rank to leave MPI_Finalize sets off the removal of the job's session directory, with its
// siblings' segments in it. So each rank holds a shared lock from the creation of its segment to its own
// unlink, and then waits until no sibling holds one.
//
// The lock is on the job's session directory itself: one per job and node, closed to other users, and no
// file to plant or leave behind. A segment anywhere else is safe from that cleanup, and needs no gate.
#include <pthread.h>
#include <sys/file.h>

#include <algorithm>

#include "kernel.hpp"
#include "log.hpp"
#include "mends.hpp"
#include "mpi_paths.hpp"
#include "switches.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "teardown-gate";
constexpr std::uint64_t millisecond = 1'000'000;

struct stat directory {};
bool watching_forks = false;

// Returns -1 if the application has closed the descriptor, whose number may now be one of its own files.
int take_gate() {
    const int descriptor = gate.exchange(-1);
    struct stat now {};
    const bool ours =
        descriptor >= 0 && kernel::status(descriptor, now) && kernel::is_same_file(now, directory);
    return ours ? descriptor : -1;
}

// A child's copy of the descriptor would keep the lock of a rank that has died.
void forget_in_child() {
    const KeepErrno keep_errno;
    if (const int descriptor = take_gate(); descriptor >= 0) {
        kernel::close(descriptor);
    }
}

// flock has no time limit, and an alarm is not ours to take: so poll, ever more slowly.
bool wait_for_siblings(int descriptor) {
    const std::uint64_t deadline =
        kernel::nanoseconds(CLOCK_MONOTONIC) + number_in("RMAGUARD_GATE_MS", 5000) * millisecond;
    for (std::uint64_t pause = millisecond / 4; flock(descriptor, LOCK_EX | LOCK_NB) != 0;
         pause = std::min(pause * 2, 100 * millisecond)) {
        if (errno != EWOULDBLOCK || kernel::nanoseconds(CLOCK_MONOTONIC) >= deadline) {
            return false;
        }
        kernel::sleep(pause);
    }
    return true;
}

}  // namespace

void enter_gate(const char* created_segment) {
    const KeepErrno keep_errno;
    const std::string_view job_directory = job_directory_of(created_segment);
    struct stat segment {};
    if (job_directory.empty() || kind_of(created_segment) != PathKind::btl_segment || gate >= 0 ||
        !is_on(mend) || !kernel::status(created_segment, segment)) {
        return;
    }
    Text path;
    path << job_directory;
    const int descriptor = kernel::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (descriptor < 0) {
        return;
    }
    if (!kernel::status(descriptor, directory) || directory.st_uid != geteuid() ||
        flock(descriptor, LOCK_SH | LOCK_NB) != 0) {
        log(mend, "cannot lock", job_directory);
        kernel::close(descriptor);
        return;
    }
    watching_forks = watching_forks || pthread_atfork(nullptr, nullptr, forget_in_child) == 0;
    gate = descriptor;
}

void pass_gate(const char* unlinked_path) {
    if (kind_of(unlinked_path) != PathKind::btl_segment) {
        return;
    }
    const KeepErrno keep_errno;
    const int descriptor = take_gate();
    if (descriptor < 0) {
        return;
    }
    flock(descriptor, LOCK_UN);
    const bool all_passed = wait_for_siblings(descriptor);
    flock(descriptor, LOCK_UN);
    kernel::close(descriptor);
    log(mend, all_passed ? "waited for the siblings of" : "gave up on the siblings of", unlinked_path);
}

}  // namespace shim
