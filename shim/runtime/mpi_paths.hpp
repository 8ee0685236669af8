// Recognises Open MPI's files by their names. Every function is pure.
#pragma once

#include <cstring>
#include <string_view>

namespace shim {

// What unique-names puts between Open MPI's name for a window file and its own numbers.
inline constexpr std::string_view unique_mark = ".rmaguard-";

inline bool starts_with(std::string_view text, std::string_view prefix) {
    return text.size() >= prefix.size() && std::string_view(text.data(), prefix.size()) == prefix;
}

// A quick first look, which may wrongly say yes: each of Open MPI's paths has a digit after a dot.
inline bool may_be_mpis(const char* path) {
    for (const char* dot = std::strchr(path, '.'); dot != nullptr; dot = std::strchr(dot + 1, '.')) {
        if (dot[1] >= '0' && dot[1] <= '9') {
            return true;
        }
    }
    return false;
}

enum class PathKind {
    foreign,        // not MPI's
    btl_segment,    // vader_segment.HOST.[UID.]JOB.RANK, or sm_segment... since 5.0; with the mark or not
    window,         // osc_rdma.HOST.JOB.CID or osc_sm.HOST.JOB.RANK.CID, as Open MPI names them
    unique_window,  // a window with the unique mark
    other_window,   // any other osc_* file
    session_file,   // anything else below a launcher's session directory
};

PathKind kind_of(std::string_view path);

std::string_view name_in(std::string_view path);

// The start of `path` that names a launcher's session directory: ompi.HOST.UID/pid.N, ompi.HOST.UID/jf.N
// or prte.HOST.UID/dvm.N. Empty if `path` is neither that directory nor below it.
std::string_view session_directory_of(std::string_view path);

// The directory of `path` if that is a job's session directory, ompi.HOST.UID/pid.N/JOB. Else empty.
std::string_view job_directory_of(std::string_view path);

}  // namespace shim
