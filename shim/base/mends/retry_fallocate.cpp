// Repeats an interrupted `posix_fallocate` on a session file.
//
// PMIx takes a posix_fallocate that a signal interrupted for a failure, and the job never starts.
#include "base/mends.hpp"
#include "runtime/kernel.hpp"
#include "runtime/log.hpp"
#include "runtime/mpi_paths.hpp"
#include "runtime/switches.hpp"

namespace shim {

bool retry_fallocate(int descriptor) {
    constexpr std::string_view mend = "retry-fallocate";
    const KeepErrno keep_errno;
    Text link;
    link << "/proc/self/fd/" << static_cast<std::uint64_t>(descriptor);
    char path[PATH_MAX] = {};
    if (readlink(link.c_str(), path, sizeof path - 1) < 0 || kind_of(path) != PathKind::session_file) {
        return false;
    }
    observe(mend, "pmix-store-interrupted", "an interrupted posix_fallocate on ", path);
    if (!is_on(mend)) {
        return false;
    }
    log(mend, "tried again on", path);
    return true;
}

}  // namespace shim
