// Writing to a file whose failure must not reach the job.
#pragma once

#include <csignal>

#include "kernel.hpp"

namespace shim {

// One write, or with a place one pwrite. At the limit on a file's size it fails without SIGXFSZ.
inline long write_quietly(int descriptor, const char* bytes, std::size_t size, long place = -1) {
    constexpr std::uint64_t too_large = std::uint64_t{1} << (SIGXFSZ - 1U);
    std::uint64_t blocked = 0;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &too_large, &blocked, sizeof blocked);
    const long done = syscall(place < 0 ? SYS_write : SYS_pwrite64, descriptor, bytes, size, place);
    const KeepErrno keep_errno;
    if (const timespec now{}; done < 0 && errno == EFBIG) {
        syscall(SYS_rt_sigtimedwait, &too_large, nullptr, &now, sizeof too_large);
    }
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &blocked, nullptr, sizeof blocked);
    return done;
}

}  // namespace shim
