// For `rmaguard run --require-guard`: a rank that starts MPI under both libraries adds a byte to the file
// SIZE.RANK, in the private directory that `run` names.
#include <dlfcn.h>

#include <cstdlib>

#include "../kernel.hpp"
#include "../text.hpp"
#include "mends.hpp"

namespace shim {

bool wants_roll_call() { return getenv("RMAGUARD_ROLL") != nullptr; }

int answer_roll_call(int code_of_init) {
    const KeepErrno keep_errno;
    const char* directory = getenv("RMAGUARD_ROLL");
    if (code_of_init != MPI_SUCCESS || directory == nullptr ||
        dlopen("librmaguard.so", RTLD_LAZY | RTLD_NOLOAD) == nullptr) {
        return code_of_init;
    }
    int size = 0;
    int rank = 0;
    REAL(Comm_size)(MPI_COMM_WORLD, &size);
    REAL(Comm_rank)(MPI_COMM_WORLD, &rank);
    Text path;
    path << directory << "/" << static_cast<std::uint64_t>(size) << "." << static_cast<std::uint64_t>(rank);
    const int file = kernel::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW, 0600);
    if (file < 0) {
        warn({"cannot tell --require-guard that this rank is guarded, in ", directory});
        return code_of_init;
    }
    syscall(SYS_write, file, "x", 1);
    kernel::close(file);
    return code_of_init;
}

}  // namespace shim
