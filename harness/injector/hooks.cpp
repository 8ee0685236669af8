// The libc calls that MPI makes on its files and segments.
#include <fcntl.h>
#include <semaphore.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "../../shim/runtime/kernel.hpp"
#include "hook.hpp"
#include "injector.hpp"
#include "ledger.hpp"
#include "rules.hpp"

// The fortified open, which the headers declare only under _FORTIFY_SOURCE.
extern "C" int __open_2(const char* path, int flags);
extern "C" int __open64_2(const char* path, int flags);

namespace {

using injector::Call;

std::atomic<injector::Interceptor> interceptor{nullptr};
PER_THREAD bool intercepting = false;

injector::Ruling ruling_on(const Call& call) {
    if (call.path == nullptr) {  // MPICH does unlink(NULL) on one of its error paths.
        return {};
    }
    const injector::Interceptor intercept = interceptor.load();
    if (intercept == nullptr || intercepting) {
        return injector::apply_rule(call);
    }
    const int errno_before = errno;
    intercepting = true;
    const int error = intercept(call);
    intercepting = false;
    errno = errno_before;
    return {error};
}

// Whether the call must fail. If so, errno says how.
bool refused(const Call& call) {
    const int error = ruling_on(call).error;
    errno = error != 0 ? error : errno;
    return error != 0;
}

// A removal fails because someone else was quicker, so the name goes either way.
template <typename Remove>
int remove_name(const Call& call, Remove remove) {
    const int error = ruling_on(call).error;
    const int result = remove();
    if (error == injector::succeed) {
        return 0;
    }
    errno = error != 0 ? error : errno;
    return error != 0 ? -1 : result;
}

bool refused(const char* name, const char* path) { return refused({name, path, false, false}); }

bool refused(const char* name, int descriptor) {
    if (descriptor < 0 || (interceptor.load() == nullptr && !injector::has_rule())) {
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
    explicit PosixPath(const char* name, const char* prefix = "") {
        snprintf(text, sizeof text, "/dev/shm/%s%s", prefix, name[0] == '/' ? name + 1 : name);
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
    return remove_name({"unlink", path, false, true}, [&] { return NEXT(unlink)(path); });
}

HOOK int mkdir(const char* path, mode_t mode) noexcept {
    const injector::Ruling ruling = ruling_on({"mkdir", path, true, false});
    const int result = ruling.error != 0 ? (errno = ruling.error, -1) : NEXT(mkdir)(path, mode);
    if (ruling.hold_after) {
        injector::hold();
    }
    return result;
}

HOOK int rmdir(const char* path) noexcept {
    return remove_name({"rmdir", path, false, false}, [&] { return NEXT(rmdir)(path); });
}

HOOK int shm_open(const char* name, int flags, mode_t mode) {
    return open_file("shm_open", PosixPath(name).text, flags,
                     [&] { return NEXT(shm_open)(name, flags, mode); });
}

HOOK int shm_unlink(const char* name) {
    return remove_name({"shm_unlink", PosixPath(name).text, false, true},
                       [&] { return NEXT(shm_unlink)(name); });
}

// A case may hold it, but no rule sees it. A launch that is ended may leave ompio's semaphores.
HOOK sem_t* sem_open(const char* name, int flags, ...) noexcept {
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(arguments, mode_t) : 0;
    const unsigned value = (flags & O_CREAT) != 0 ? va_arg(arguments, unsigned) : 0;
    va_end(arguments);
    const PosixPath path(name, "sem.");
    if (interceptor.load() != nullptr && refused({"sem_open", path.text, true, false})) {
        return SEM_FAILED;
    }
    const bool is_new = injector::is_new_shared_file(path.text);
    sem_t* semaphore = NEXT(sem_open)(name, flags, mode, value);
    if (is_new && semaphore != SEM_FAILED) {
        const shim::KeepErrno keep_errno;
        const int descriptor = shim::kernel::open(path.text, O_RDONLY);
        injector::record_file(path.text, descriptor);
        shim::kernel::close(descriptor);
    }
    return semaphore;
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
    const auto control = [&] { return NEXT(shmctl)(identifier, command, status); };
    return command == IPC_RMID ? remove_name({"shmctl", "sysv", false, true}, control) : control();
}

// A case may watch it, but no rule sees it.
HOOK ssize_t process_vm_readv(pid_t process, const iovec* local, unsigned long local_count,
                              const iovec* remote, unsigned long remote_count, unsigned long flags) noexcept {
    return interceptor.load() != nullptr && refused("process_vm_readv", "")
               ? -1
               : NEXT(process_vm_readv)(process, local, local_count, remote, remote_count, flags);
}

// A case may hold it, but no rule sees it.
HOOK int PMIx_Finalize(const void* info, size_t count) {
    if (interceptor.load() != nullptr) {
        refused("PMIx_Finalize", "");
    }
    return NEXT(PMIx_Finalize)(info, count);
}

// Hydra seeds a job's name with the time, so a case can start two launchers "in the same second".
HOOK time_t time(time_t* result) noexcept {
    const char* fixed = getenv("RMAGUARD_LAUNCHER_TIME");
    if (fixed == nullptr || getenv("PMI_RANK") != nullptr || getenv("PMIX_RANK") != nullptr) {
        return NEXT(time)(result);
    }
    const time_t seconds = strtol(fixed, nullptr, 10);
    return result != nullptr ? *result = seconds : seconds;
}
