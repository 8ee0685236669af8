// Keeps each rank in `MPI_Finalize` until its siblings on the node have unlinked their segments, since the
// first to leave sets off the launcher's cleanup.
//
// The first rank to leave MPI_Finalize sets off the removal of the job's session directory, with its
// siblings' segments in it. So each rank holds a shared lock from the creation of its segment to its own
// unlink, and then waits until no sibling holds one.
//
// The lock is on an empty file in the job's session directory: one per job and node, and closed to other
// users. A segment anywhere else is safe from that cleanup, and needs no gate. A mapping of the file keeps
// the lock, so it takes none of the application's descriptors, and no child of fork inherits it.
#include <sys/file.h>
#include <sys/mman.h>

#include <algorithm>

#include "base/mends.hpp"
#include "runtime/kernel.hpp"
#include "runtime/log.hpp"
#include "runtime/mpi_paths.hpp"
#include "runtime/switches.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "teardown-gate";
constexpr std::string_view file_name = "rmaguard-gate";
constexpr std::uint64_t millisecond = 1'000'000;

pid_t holder = 0;

// Null where the file system has no locks.
void* hold_lock_on(const char* path) {
    const int file = kernel::open(path, O_RDWR | O_CREAT | O_NOFOLLOW, 0600);
    if (file < 0) {
        return nullptr;
    }
    void* const mapping =
        flock(file, LOCK_SH | LOCK_NB) == 0 ? mmap(nullptr, 1, PROT_NONE, MAP_SHARED, file, 0) : MAP_FAILED;
    kernel::close(file);
    if (mapping == MAP_FAILED) {
        kernel::unlink(path);
        return nullptr;
    }
    madvise(mapping, 1, MADV_DONTFORK);
    return mapping;
}

// flock has no time limit, and an alarm is not ours to take: so poll, ever more slowly.
bool wait_for_siblings(int file) {
    const std::uint64_t deadline =
        kernel::nanoseconds(CLOCK_MONOTONIC) + number_in("RMAGUARD_GATE_MS", 5000) * millisecond;
    for (std::uint64_t pause = millisecond / 4; flock(file, LOCK_EX | LOCK_NB) != 0;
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
    if (job_directory.empty() || kind_of(created_segment) != PathKind::btl_segment || gate != nullptr ||
        !is_on(mend) || !kernel::status(created_segment, segment)) {
        return;
    }
    Text path;
    path << job_directory;
    struct stat directory {};
    const bool is_own = kernel::status(path.c_str(), directory) && directory.st_uid == geteuid();
    path << "/" << file_name;
    holder = getpid();
    gate = is_own ? hold_lock_on(path.c_str()) : nullptr;
    if (gate == nullptr) {
        log(mend, "cannot lock", job_directory);
    }
}

void pass_gate(const char* unlinked_path) {
    if (gate == nullptr || kind_of(unlinked_path) != PathKind::btl_segment || holder != getpid()) {
        return;
    }
    const KeepErrno keep_errno;
    munmap(gate.exchange(nullptr), 1);
    Text path;
    path << job_directory_of(unlinked_path) << "/" << file_name;
    // The first rank to find all others through removes the file.
    const int file = kernel::open(path.c_str(), O_RDWR | O_NOFOLLOW);
    const bool all_passed = file < 0 ? errno == ENOENT : wait_for_siblings(file);
    if (file >= 0) {
        if (all_passed) {
            kernel::unlink(path.c_str());
        }
        kernel::close(file);
    }
    log(mend, all_passed ? "waited for the siblings of" : "gave up on the siblings of", unlinked_path);
}

}  // namespace shim
