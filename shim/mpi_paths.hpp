// Recognises Open MPI's files by their names. Every function is pure.
#pragma once

#include <string_view>

namespace shim {

// What unique-names puts between Open MPI's name for a window file and its own numbers.
inline constexpr std::string_view unique_mark = ".rmaguard-";

enum class PathKind {
    foreign,        // not MPI's
    btl_segment,    // vader_segment.HOST.[UID.]JOB.RANK, or sm_segment... since 5.0
    rdma_window,    // osc_rdma.HOST.JOB.CID, the name that disjoint groups share
    unique_window,  // an rdma_window with the unique mark
    other_window,   // any other osc_* file
    session_file,   // anything else below ompi.HOST.UID/pid.N or ompi.HOST.UID/jf.N
};

PathKind kind_of(std::string_view path);

// The directory of `path` if that is a job's session directory, ompi.HOST.UID/pid.N/JOB. Else empty.
std::string_view job_directory_of(std::string_view path);

}  // namespace shim
