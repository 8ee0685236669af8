// Gives Open MPI `/dev/shm` in place of a `TMPDIR` with a comma. A comma in `orte_tmpdir_base` takes
// `rmaguard run`.
//
// Open MPI 4 hands its session directory to a cleanup that takes a list, so with TMPDIR=BASE/a,b it deletes
// BASE/a. This gives Open MPI another directory. The application's own TMPDIR stays.
#include <unistd.h>

#include <cstring>
#include <initializer_list>

#include "base/mends.hpp"
#include "runtime/kernel.hpp"
#include "runtime/log.hpp"
#include "runtime/switches.hpp"

namespace shim {

const char* comma_free(const char* temporary_directory) {
    constexpr std::string_view mend = "comma-free-tmpdir";
    if (temporary_directory == nullptr || std::strchr(temporary_directory, ',') == nullptr) {
        return temporary_directory;
    }
    if (world_rank() != nullptr) {
        observe(mend, "comma-in-tmpdir", "MPI_Init with TMPDIR=", temporary_directory);
    }
    if (!is_on(mend)) {
        return temporary_directory;
    }
    const KeepErrno keep_errno;
    log(mend, "kept Open MPI out of", temporary_directory);
    for (const char* directory : {"/dev/shm", "/var/tmp"}) {
        if (access(directory, W_OK | X_OK) == 0) {
            return directory;
        }
    }
    return "/tmp";  // If that is closed too, the job fails to start, which beats the loss.
}

}  // namespace shim
