// The libc calls that MPI makes on its files and segments.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "../../shim/next_definition.hpp"
#include "injector.hpp"
#include "ledger.hpp"

#define HOOK extern "C" __attribute__((visibility("default")))
#define NEXT(symbol)                                       \
    [] {                                                   \
        static shim::Next<decltype(symbol)> next(#symbol); \
        return next.get();                                 \
    }()

// The fortified open, which the headers declare only under _FORTIFY_SOURCE.
extern "C" int __open_2(const char* path, int flags);
extern "C" int __open64_2(const char* path, int flags);

#pragma GCC diagnostic ignored "-Wignored-attributes"

namespace {

using injector::Call;

std::atomic<injector::Interceptor> interceptor{nullptr};
__attribute__((tls_model("initial-exec"))) thread_local bool intercepting = false;

// Whether the call must fail. If so, errno says how.
bool refused(const Call& call) {
    const injector::Interceptor intercept = interceptor.load();
    if (intercept == nullptr || intercepting) {
        return false;
    }
    const int errno_before = errno;
    intercepting = true;
    const int error = intercept(call);
    intercepting = false;
    errno = error != 0 ? error : errno_before;
    return error != 0;
}

bool refused(const char* name, const char* path) { return refused({name, path, false, false}); }
bool removal_refused(const char* name, const char* path) { return refused({name, path, false, true}); }

bool refused(const char* name, int descriptor) {
    if (descriptor < 0 || interceptor.load() == nullptr) {
        return false;
    }
    char link[32];
    char path[PATH_MAX] = {};
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && refused(name, path);
}

template <typename Open>
int open_file(const char* name, const char* path, int flags, Open open) {
    const bool creates = (flags & O_CREAT) != 0;
    if (refused({name, path, creates, false})) {
        return -1;
    }
    const bool is_new = creates && injector::is_new_shared_file(path);
    const int descriptor = open();
    if (is_new && descriptor >= 0) {
        injector::record_file(path, descriptor);
    }
    return descriptor;
}

mode_t mode_argument(int flags, va_list arguments) {
    return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
}

struct PosixPath {
    explicit PosixPath(const char* name) {
        snprintf(text, sizeof text, "/dev/shm/%s", name[0] == '/' ? name + 1 : name);
    }
    char text[PATH_MAX];
};

}  // namespace

HOOK void rmaguard_injector_intercept(injector::Interceptor intercept) { interceptor = intercept; }

// glibc has each of these twice, with and without 64 in the name.
#define FILE_HOOKS(bits)                                                                                 \
    HOOK int open##bits(const char* path, int flags, ...) {                                              \
        va_list arguments;                                                                               \
        va_start(arguments, flags);                                                                      \
        const mode_t mode = mode_argument(flags, arguments);                                             \
        va_end(arguments);                                                                               \
        return open_file("open", path, flags, [&] { return NEXT(open##bits)(path, flags, mode); });      \
    }                                                                                                    \
    HOOK int openat##bits(int directory, const char* path, int flags, ...) {                             \
        va_list arguments;                                                                               \
        va_start(arguments, flags);                                                                      \
        const mode_t mode = mode_argument(flags, arguments);                                             \
        va_end(arguments);                                                                               \
        return open_file("open", path, flags,                                                            \
                         [&] { return NEXT(openat##bits)(directory, path, flags, mode); });              \
    }                                                                                                    \
    HOOK int __open##bits##_2(const char* path, int flags) {                                             \
        return open_file("open", path, flags, [&] { return NEXT(__open##bits##_2)(path, flags); });      \
    }                                                                                                    \
    HOOK int mkstemp##bits(char* path) {                                                                 \
        return open_file("open", path, O_CREAT, [&] { return NEXT(mkstemp##bits)(path); });              \
    }                                                                                                    \
    HOOK int ftruncate##bits(int descriptor, off##bits##_t size) noexcept {                              \
        return refused("ftruncate", descriptor) ? -1 : NEXT(ftruncate##bits)(descriptor, size);          \
    }                                                                                                    \
    HOOK int posix_fallocate##bits(int descriptor, off##bits##_t offset, off##bits##_t size) {           \
        return refused("fallocate", descriptor) ? errno                                                  \
                                                : NEXT(posix_fallocate##bits)(descriptor, offset, size); \
    }                                                                                                    \
    HOOK void* mmap##bits(void* address, size_t size, int protection, int flags, int descriptor,         \
                          off##bits##_t offset) noexcept {                                               \
        return (flags & MAP_ANONYMOUS) == 0 && refused("mmap", descriptor)                               \
                   ? MAP_FAILED                                                                          \
                   : NEXT(mmap##bits)(address, size, protection, flags, descriptor, offset);             \
    }

FILE_HOOKS()
FILE_HOOKS(64)

HOOK int access(const char* path, int mode) noexcept {
    return refused("access", path) ? -1 : NEXT(access)(path, mode);
}

HOOK int flock(int descriptor, int operation) noexcept {
    return refused("flock", descriptor) ? -1 : NEXT(flock)(descriptor, operation);
}

HOOK int unlink(const char* path) noexcept {
    return removal_refused("unlink", path) ? -1 : NEXT(unlink)(path);
}

HOOK int mkdir(const char* path, mode_t mode) noexcept {
    return refused({"mkdir", path, true, false}) ? -1 : NEXT(mkdir)(path, mode);
}

HOOK int rmdir(const char* path) noexcept { return refused("rmdir", path) ? -1 : NEXT(rmdir)(path); }

HOOK int shm_open(const char* name, int flags, mode_t mode) {
    return open_file("shm_open", PosixPath(name).text, flags,
                     [&] { return NEXT(shm_open)(name, flags, mode); });
}

HOOK int shm_unlink(const char* name) {
    return removal_refused("shm_unlink", PosixPath(name).text) ? -1 : NEXT(shm_unlink)(name);
}

HOOK int shmget(key_t key, size_t size, int flags) noexcept {
    const bool creates = key == IPC_PRIVATE || (flags & IPC_EXCL) != 0;
    const int identifier = refused({"shmget", "sysv", creates, false}) ? -1 : NEXT(shmget)(key, size, flags);
    if (creates && identifier >= 0) {
        injector::record_sysv(identifier, flags);
    }
    return identifier;
}

HOOK void* shmat(int identifier, const void* address, int flags) noexcept {
    return refused("shmat", "sysv") ? MAP_FAILED : NEXT(shmat)(identifier, address, flags);
}

HOOK int shmctl(int identifier, int command, shmid_ds* status) noexcept {
    return command == IPC_RMID && removal_refused("shmctl", "sysv")
               ? -1
               : NEXT(shmctl)(identifier, command, status);
}
