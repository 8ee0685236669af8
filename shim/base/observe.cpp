// The observe-only mode, which changes nothing and tells an admin which jobs share a segment by accident.
//
// Two creators of one file leave one of two traces: the later finds it there, or finds it gone when it
// unlinks it.
#include <cstdlib>

#include "base/mends.hpp"
#include "runtime/exposure.hpp"
#include "runtime/kernel.hpp"
#include "runtime/log.hpp"
#include "runtime/mpi_paths.hpp"
#include "runtime/record.hpp"
#include "runtime/switches.hpp"

namespace shim {
namespace {

constexpr std::string_view window_name_collision = "window-name-collision";

// Only for the report of `rmaguard run`. A log keeps to the line below.
void count_collision(std::string_view defect, const char* path, Certainty certainty) {
    count_exposure({defect, false, certainty}, [&](FirstCall& first) {
        first.call << "two creators of " << path;
        first.is_logged = false;
    });
}

void report_collision(PathKind kind, const char* path) {
    const std::string_view defect = kind == PathKind::window ? window_name_collision : "twin-job-ids";
    Text line;
    add_process_to(line);
    line << "observed " << defect << " ";
    add_job_to(line);
    line << " file=" << path << " ";
    add_executable_to(line);
    if (has_log() || !keeps_records()) {
        write_to_log(line);
    }
    count_collision(defect, path, Certainty::seen);
}

// Whether another process of this job has made a window of that name. Only the timing has kept the two apart.
bool has_had_another_creator(const char* path) {
    const char* folder = getenv("RMAGUARD_ROLL");
    if (folder == nullptr) {
        return false;
    }
    Text link;
    link << folder << "/creator." << name_in(path);
    Text own;
    own << static_cast<std::uint64_t>(getpid());
    char first[24] = {};
    return symlink(own.c_str(), link.c_str()) != 0 && readlink(link.c_str(), first, sizeof first - 1) > 0 &&
           std::string_view(first) != own.c_str();
}

}  // namespace

void observe(std::string_view mend, std::string_view defect, std::string_view words, const char* path) {
    if (is_counting() && (only_observes(mend) || is_on(mend))) {
        count_exposure({defect, is_on(mend), Certainty::seen},
                       [&](FirstCall& first) { first.call << words << path; });
    }
}

void observe_creation(const char* path) {
    constexpr time_t seconds_to_be_stale = 60;  // An older file is what a dead job left, and hurts nobody.
    if (!only_observes("unique-names")) {
        return;
    }
    const KeepErrno keep_errno;
    const PathKind kind = kind_of(path);
    struct stat file {};
    if ((kind == PathKind::window || kind == PathKind::btl_segment) && kernel::status(path, file) &&
        time(nullptr) - file.st_ctime < seconds_to_be_stale) {
        report_collision(kind, path);
    } else if (kind == PathKind::window && has_had_another_creator(path)) {
        count_collision(window_name_collision, path, Certainty::could);
    }
}

void observe_missing(const char* path_that_could_not_be_unlinked) {
    if (kind_of(path_that_could_not_be_unlinked) == PathKind::window && only_observes("unique-names")) {
        const KeepErrno keep_errno;
        report_collision(PathKind::window, path_that_could_not_be_unlinked);
    }
}

}  // namespace shim
