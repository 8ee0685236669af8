// The observe-only mode, which changes nothing and tells an admin which jobs share a segment by accident.
//
// Two creators of one file leave one of two traces: the later finds it there, or finds it gone when it
// unlinks it.
#include "base/mends.hpp"
#include "runtime/kernel.hpp"
#include "runtime/log.hpp"
#include "runtime/mpi_paths.hpp"
#include "runtime/switches.hpp"

namespace shim {
namespace {

void report_collision(PathKind kind, const char* path) {
    char executable[PATH_MAX] = "?";
    syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", executable, sizeof executable - 1);
    const char* job =
        first_set({"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "JOB_ID", "FLUX_JOB_ID", "PMIX_NAMESPACE"});
    Text user;
    user << static_cast<std::uint64_t>(getuid());
    report({"observed ", kind == PathKind::window ? "window-name-collision" : "twin-job-ids", " job=",
            job != nullptr ? job : "-", " uid=", user.c_str(), " file=", path, " executable=", executable});
}

}  // namespace

void observe_creation(const char* path) {
    constexpr time_t seconds_to_be_stale = 60;  // An older file is what a dead job left, and hurts nobody.
    if (!only_observes()) {
        return;
    }
    const KeepErrno keep_errno;
    const PathKind kind = kind_of(path);
    struct stat file {};
    if ((kind == PathKind::window || kind == PathKind::btl_segment) && kernel::status(path, file) &&
        time(nullptr) - file.st_ctime < seconds_to_be_stale) {
        report_collision(kind, path);
    }
}

void observe_missing(const char* path_that_could_not_be_unlinked) {
    if (only_observes() && kind_of(path_that_could_not_be_unlinked) == PathKind::window) {
        const KeepErrno keep_errno;
        report_collision(PathKind::window, path_that_could_not_be_unlinked);
    }
}

}  // namespace shim
