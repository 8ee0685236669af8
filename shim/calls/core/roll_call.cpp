#include "core/roll_call.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "core/library.hpp"
#include "runtime/kernel.hpp"
#include "runtime/text.hpp"

namespace shim {

void answer_roll_call() {
    const KeepErrno keep_errno;
    const char* directory = getenv("RMAGUARD_ROLL");
    if (directory == nullptr || dlopen("librmaguard.so", RTLD_LAZY | RTLD_NOLOAD) == nullptr) {
        return;
    }
    int size = 0;
    int rank = 0;
    REAL(Comm_size)(MPI_COMM_WORLD, &size);
    REAL(Comm_rank)(MPI_COMM_WORLD, &rank);
    Text path;
    path << directory << "/" << static_cast<std::uint64_t>(size) << "." << static_cast<std::uint64_t>(rank);
    const int file = kernel::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW, 0600);
    if (file < 0) {
        warn({"cannot tell `rmaguard run` that this rank has the shim, in ", directory});
        return;
    }
    syscall(SYS_write, file, "x", 1);
    kernel::close(file);
}

}  // namespace shim
