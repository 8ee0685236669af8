// The shim's own system calls. They bypass libc's wrappers, so other preloads never see them, none is a
// cancellation point, and no symbol newer than glibc 2.17 is needed.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <ctime>

namespace shim {

// Puts errno back when a mend returns.
class KeepErrno {
public:
    KeepErrno() = default;
    KeepErrno(const KeepErrno&) = delete;
    KeepErrno& operator=(const KeepErrno&) = delete;
    ~KeepErrno() { errno = saved_; }

private:
    int saved_ = errno;
};

namespace kernel {

inline int open(const char* path, int flags, mode_t mode = 0) {
    return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, mode));
}

inline void close(int descriptor) { syscall(SYS_close, descriptor); }

inline void unlink(const char* path) { syscall(SYS_unlinkat, AT_FDCWD, path, 0); }

inline bool status(int descriptor, struct stat& result) {
    return syscall(SYS_fstat, descriptor, &result) == 0;
}

inline bool status(const char* path, struct stat& result, int flags = 0) {
    return syscall(SYS_newfstatat, AT_FDCWD, path, &result, flags) == 0;
}

inline bool is_same_file(const struct stat& first, const struct stat& second) {
    return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

inline std::uint64_t nanoseconds(clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return static_cast<std::uint64_t>(now.tv_sec) * 1'000'000'000U + static_cast<std::uint64_t>(now.tv_nsec);
}

inline void sleep(std::uint64_t nanoseconds) {
    const timespec span{static_cast<time_t>(nanoseconds / 1'000'000'000U),
                        static_cast<long>(nanoseconds % 1'000'000'000U)};
    syscall(SYS_nanosleep, &span, nullptr);
}

}  // namespace kernel
}  // namespace shim
