// Tells the shared-memory transport to copy through its segments, if the kernel refuses this process
// `process_vm_readv`, as the filter of many containers does.
//
// The ranks of a node must all copy in one way, and it is too early for them to count heads. So this rests on
// the word of `run` or `env` that every rank has the guard.
#pragma once

#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "any/calls.hpp"
#include "runtime/kernel.hpp"

namespace shim {

struct CopyWithoutCma : Mend {
    static constexpr std::string_view name = "copy-without-cma";
    static constexpr bool is_possible = release < version(5, 0);  // as the transport's other ways

    static void note(const Starting& starting) {
        constexpr const char* variable = "OMPI_MCA_btl_vader_single_copy_mechanism";
        constexpr const char* value = release < version(4, 0) ? "none" : "emulated";
        const KeepErrno keep_errno;
        if (getenv(variable) != nullptr || number_in("OMPI_COMM_WORLD_LOCAL_SIZE", 2) < 2 || !is_refused()) {
            return;
        }
        expose<CopyWithoutCma>(starting);
        if (is_on<CopyWithoutCma>() && number_in("RMAGUARD_WHOLE_JOB", 0) == 1) {
            log(name, "copies with", value);
            setenv(variable, value, 0);
        }
    }

private:
    static bool can_read_itself() {
        char byte = 0;
        const iovec place{&byte, 1};
        return syscall(SYS_process_vm_readv, syscall(SYS_getpid), &place, 1, &place, 1, 0) == 1;
    }

    // A filter may kill the process that tries, so a child does. It ends with no signal for the program to
    // see.
    static bool is_refused() {
        if (prctl(PR_GET_SECCOMP) <= 0) {
            return !can_read_itself();
        }
        const auto child = static_cast<pid_t>(syscall(SYS_clone, 0, 0, 0, 0, 0));
        if (child == 0) {
            prctl(PR_SET_DUMPABLE, 0);
            syscall(SYS_exit_group, can_read_itself() ? 0 : 1);
        }
        int status = 0;
        while (child > 0 && waitpid(child, &status, __WALL) < 0 && errno == EINTR) {
        }
        return status != 0;
    }
};

}  // namespace shim
