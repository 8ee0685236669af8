// Keeps parents and spawned children out of each other's shared-memory communicator.
//
// MPICH says that parents and their spawned children can share memory, and then cannot make them do so. This
// splits such a communicator once more, by job. The standard lets it be smaller than a node, but a program
// that wants no window on it would no longer find its neighbours there.
#pragma once

#include "mpich/calls.hpp"

namespace shim {

struct SplitByJob : Mend {
    static constexpr std::string_view name = "split-by-job";
    static constexpr bool can_observe = false;
    static constexpr Reach reach = Reach::collective;
    static constexpr bool is_opt_in = true;

    static bool concerns(const SplitByType& call) { return call.type == MPI_COMM_TYPE_SHARED; }

    // Heads are counted on the new communicator, which the application has yet to see.
    static int follow(const SplitByType& call, Rest<SplitByType> rest) {
        int code = rest(call);
        if (code != MPI_SUCCESS || !concerns(call) || *call.part == MPI_COMM_NULL ||
            !spans_jobs(*call.part) || !all_are_guarded(*call.part)) {
            return code;
        }
        log(name, "split", "a node's communicator");
        MPI_Comm node = *call.part;
        code = REAL(Comm_split)(node, first_of_this_job_in(node), 0, call.part);
        REAL(Comm_free)(&node);
        return code;
    }

private:
    static int first_of_this_job_in(MPI_Comm communicator) {
        MPI_Group all = MPI_GROUP_NULL;
        MPI_Group world = MPI_GROUP_NULL;
        MPI_Group ours = MPI_GROUP_NULL;
        REAL(Comm_group)(communicator, &all);
        REAL(Comm_group)(MPI_COMM_WORLD, &world);
        REAL(Group_intersection)(all, world, &ours);
        const int first = 0;
        int rank = MPI_UNDEFINED;
        REAL(Group_translate_ranks)(ours, 1, &first, all, &rank);
        for (MPI_Group* group : {&all, &world, &ours}) {
            REAL(Group_free)(group);
        }
        return rank;
    }
};

}  // namespace shim
