#pragma once

#include <fcntl.h>

#include "files/system_calls.hpp"
#include "runtime/kernel.hpp"

namespace shim {

// Sets or clears a lock of the kind that the back ends use, past every hook. On a file system that has no
// locks it does nothing, and says so.
inline bool lock_range(int descriptor, short type, MPI_Offset first, MPI_Offset length) {
    const KeepErrno keep_errno;
    struct flock range {};
    range.l_type = type;
    range.l_start = first;
    range.l_len = length;
    long result = 0;
    do {
        result = syscall(SYS_fcntl, descriptor, F_SETLKW, &range);
    } while (result != 0 && errno == EINTR);
    return result == 0;
}

inline bool is_about_a_lock(const SystemControl& control) {
    return control.command == F_SETLKW || control.command == F_SETLK;
}

}  // namespace shim
