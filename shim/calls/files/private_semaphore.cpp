// private-semaphore (collective), for ompio-split-semaphore and ompio-stale-semaphore.
//
// ompio names the semaphore of a file's shared pointer after the last part of the path alone. While a file is
// being opened, this gives it a name that only the ranks of that call know, and removes the name afterwards.
#include "private_semaphore.hpp"

#include <semaphore.h>

#include <cstdarg>

#include "core/wrap.hpp"
#include "runtime/kernel.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "private-semaphore";

Next<sem_t*(const char*, int, ...)> next_sem_open("sem_open");
Next<int(const char*)> next_sem_unlink("sem_unlink");

__attribute__((tls_model("initial-exec"))) thread_local const char* name_in_force = nullptr;

const char* name_for(const char* name) {
    const std::string_view plain = name + (name[0] == '/' ? 1 : 0);
    if (name_in_force == nullptr || plain.rfind("OMPIO_", 0) != 0) {
        return name;
    }
    count(mend);
    return name_in_force;
}

}  // namespace

bool wants_private_semaphores() {
#ifdef OPEN_MPI
    return needs<mend>() && whole_job_is_guarded();
#else
    return false;
#endif
}

PrivateSemaphore::PrivateSemaphore(MPI_Comm communicator) {
    int is_inter = 1;
    if (!wants_private_semaphores() || communicator == MPI_COMM_NULL ||
        REAL(Comm_test_inter)(communicator, &is_inter) != MPI_SUCCESS || is_inter != 0) {
        return;
    }
    static std::atomic<std::uint64_t> opened{0};
    std::uint64_t token[] = {static_cast<std::uint64_t>(getpid()), opened++,
                             kernel::nanoseconds(CLOCK_REALTIME)};
    REAL(Bcast)(token, sizeof token, MPI_BYTE, 0, communicator);
    name_ << "/OMPIO_rmaguard-" << token[0] << "-" << token[1] << "-" << token[2];
    communicator_ = communicator;
    name_in_force = name_.c_str();
}

PrivateSemaphore::~PrivateSemaphore() {
    if (communicator_ != MPI_COMM_NULL) {
        const KeepErrno keep_errno;
        name_in_force = nullptr;
        REAL(Barrier)(communicator_);
        if (auto* const remove = next_sem_unlink.get()) {
            remove(name_.c_str());
        }
    }
}

}  // namespace shim

HOOK sem_t* sem_open(const char* name, int flags, ...) noexcept {
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(arguments, mode_t) : 0;
    const unsigned value = (flags & O_CREAT) != 0 ? va_arg(arguments, unsigned) : 0;
    va_end(arguments);
    return shim::next_sem_open.get()(shim::name_for(name), flags, mode, value);
}

// Under the shared name, ompio would remove the semaphore of a job that is not guarded.
HOOK int sem_unlink(const char* name) noexcept { return shim::next_sem_unlink.get()(shim::name_for(name)); }
