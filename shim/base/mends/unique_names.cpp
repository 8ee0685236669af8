// Adds the pid and a random number to the name of each window file, and of a BTL segment whose name is taken.
// The creating rank sends the name to its peers.
//
// osc/rdma before Open MPI 5.0 names a window's file after the communicator's context id, which disjoint
// groups share, and jobs in twin PID namespaces share all their names. So a window always gets a name of
// its own. A BTL segment gets one only if its name is taken, since the launcher removes it by that name
// after a crash. The creating rank sends the name to its peers, so they need no shim.
#include <atomic>

#include "base/mends.hpp"
#include "runtime/digest.hpp"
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

constexpr off_t first_claim = off_t{1} << 62U;

// Minus one unless a descriptor is left over, since Open MPI needs one for the segment. Closing a descriptor
// ends all of the process's locks on its file, unless it is only a path. So one of a folder on which some
// program has a lock stays open, and from then on no name is claimed.
int open_folder_of(std::string_view path) {
    static std::atomic<bool> has_met_a_lock{false};
    if (has_met_a_lock) {
        return -1;
    }
    Text name;
    name << std::string_view(path.data(), path.size() - name_in(path).size());
    const int spare = kernel::open(name.c_str(), O_PATH | O_DIRECTORY);
    const int folder = kernel::open(name.c_str(), O_RDONLY | O_DIRECTORY);
    kernel::close(spare);
    struct flock others {};
    others.l_type = F_WRLCK;
    others.l_len = first_claim;
    constexpr int with_own_locks = 36;  // F_OFD_GETLK, which old headers lack
    const bool is_locked =
        syscall(SYS_fcntl, folder, with_own_locks, &others) == 0 && others.l_type != F_UNLCK;
    return is_locked ? (has_met_a_lock = true, -1) : folder;
}

// A process that is making a segment locks the byte of the folder that the name's digest gives. Unlike a
// file, such a claim ends with its process, and lets a library create the segment exclusively. If two claim
// at once, both may give way.
bool claim_fails(int folder, std::string_view name) {
    struct flock byte {};
    byte.l_type = F_RDLCK;
    byte.l_start = first_claim + static_cast<off_t>(digest_of(name) >> 2U);
    byte.l_len = 1;
    syscall(SYS_fcntl, folder, F_SETLK, &byte);
    byte.l_type = F_WRLCK;
    return syscall(SYS_fcntl, folder, F_GETLK, &byte) == 0 && byte.l_type != F_UNLCK;
}

}  // namespace

UniqueName::UniqueName(const char* path) : name_(path) {
    const PathKind kind = kind_of(path);
    if ((kind != PathKind::window && kind != PathKind::btl_segment) || !is_on(mend)) {
        return;
    }
    const KeepErrno keep_errno;
    if (kind == PathKind::btl_segment) {
        folder_ = open_folder_of(path);
        struct stat entry {};
        if (!claim_fails(folder_, name_in(path)) && !kernel::status(path, entry, AT_SYMLINK_NOFOLLOW)) {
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

UniqueName::~UniqueName() {
    if (folder_ >= 0) {
        const KeepErrno keep_errno;
        kernel::close(folder_);
    }
}

}  // namespace shim
