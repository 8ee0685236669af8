// unique-names, for window-name-collision.
//
// osc/rdma before Open MPI 5.0 names a window's file after the communicator's context id, which disjoint
// groups share. The creating rank gives the file a name of its own. It sends the name to its peers, so they
// need no shim.
#include <atomic>

#include "kernel.hpp"
#include "mends.hpp"
#include "mpi_paths.hpp"
#include "switches.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "unique-names";
std::atomic<std::uint32_t> windows{0};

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

bool make_unique_name(const char* path, Text& unique) {
    if (kind_of(path) != PathKind::rdma_window || !is_on(mend)) {
        return false;
    }
    const KeepErrno keep_errno;
    unique << path << unique_mark << static_cast<std::uint64_t>(getpid()) << "-" << windows++ << "-"
           << unguessable();
    const std::size_t name_length = unique.size() - (std::string_view(path).rfind('/') + 1);
    if (!unique.complete() || name_length > NAME_MAX) {
        log(mend, "no room for a longer name than", path);
        return false;
    }
    log(mend, "named a window", unique.c_str());
    return true;
}

}  // namespace shim
