// Adds the pid and a random number to the name of each window file, and of a BTL segment whose name is taken.
// The creating rank sends the name to its peers.
//
// osc/rdma before Open MPI 5.0 names a window's file after the communicator's context id, which disjoint
// groups share, and jobs in twin PID namespaces share all their names. So a window always gets a name of
// its own. A BTL segment gets one only if its name is taken, since the launcher removes it by that name
// after a crash. The creating rank sends the name to its peers, so they need no shim.
#include <atomic>

#include "base/mends.hpp"
#include "runtime/kernel.hpp"
#include "runtime/log.hpp"
#include "runtime/mpi_paths.hpp"
#include "runtime/switches.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "unique-names";
std::atomic<std::uint32_t> renamed{0};
std::atomic<std::uint64_t> own_number{0};

// The pid alone repeats across PID namespaces, and another user could guess it and plant the file.
std::uint64_t unguessable() {
    std::uint32_t random = 0;
#ifdef SYS_getrandom
    constexpr int without_blocking = 1;
    syscall(SYS_getrandom, &random, sizeof random, without_blocking);
#endif
    return random ^ static_cast<std::uint32_t>(kernel::nanoseconds(CLOCK_REALTIME));
}

}  // namespace

UniqueName::UniqueName(const char* path) : name_(path) {
    const PathKind kind = kind_of(path);
    if ((kind != PathKind::window && kind != PathKind::btl_segment) || !is_on(mend)) {
        return;
    }
    const KeepErrno keep_errno;
    if (kind == PathKind::btl_segment) {
        // It is closed at once, since Open MPI may need the last descriptor for the same file.
        const int claim = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        has_claimed_ = claim >= 0;
        if (has_claimed_) {
            kernel::close(claim);
        }
        if (has_claimed_ || errno != EEXIST) {
            return;
        }
    }
    // A window's name is gone before this process can ask for it again, and one that the kernel has seen is
    // quicker to make. A BTL segment's stays.
    if (own_number == 0) {
        own_number = unguessable();
    }
    unique_ << path << unique_mark << static_cast<std::uint64_t>(getpid()) << "-"
            << (kind == PathKind::window ? 0 : ++renamed) << "-" << own_number.load();
    if (!unique_.complete() || name_in(unique_.c_str()).size() > NAME_MAX) {
        log(mend, "no room for a longer name than", path);
        return;
    }
    name_ = unique_.c_str();
    log(mend, "named a segment", name_);
}

// The file stays empty if the segment was not made, or was made elsewhere, as by shmem/sysv.
UniqueName::~UniqueName() {
    if (!has_claimed_) {
        return;
    }
    const KeepErrno keep_errno;
    struct stat claimed {};
    if (kernel::status(name_, claimed) && claimed.st_size == 0) {
        kernel::unlink(name_);
    }
}

}  // namespace shim
