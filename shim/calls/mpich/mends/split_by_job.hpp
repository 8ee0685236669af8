// Keeps parents and spawned children out of each other's shared-memory communicator.
//
// MPICH says that parents and their spawned children can share memory, and then cannot make them do so. This
// splits such a communicator once more, by job. The standard lets it be smaller than a node, but a program
// that wants no window on it would no longer find its neighbours there. No head count reaches across jobs,
// so whoever enables it vouches that every job has it.
#pragma once

#include "mpich/calls.hpp"

namespace shim {

struct SplitByJob : Mend {
    static constexpr std::string_view name = "split-by-job";
    static constexpr bool can_observe = false;
    static constexpr Reach reach = Reach::collective;
    static constexpr bool is_opt_in = true;

    static bool concerns(const SplitByType& call) { return call.type == MPI_COMM_TYPE_SHARED; }

    static int follow(const SplitByType& call, Rest<SplitByType> rest) {
        int code = rest(call);
        if (code != MPI_SUCCESS || !concerns(call) || *call.part == MPI_COMM_NULL ||
            !spans_jobs(*call.part)) {
            return code;
        }
        log(name, "split", "a node's communicator");
        MPI_Comm node = *call.part;
        code = REAL(Comm_split)(node, first_of_this_job_in(node), 0, call.part);
        REAL(Comm_free)(&node);
        return code;
    }
};

}  // namespace shim
