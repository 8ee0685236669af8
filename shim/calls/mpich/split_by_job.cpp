// split-by-job (collective), for mpich-spawned-shared-window.
//
// MPICH says that parents and their spawned children can share memory, and then cannot make them do so. This
// splits such a communicator once more, by job. The standard lets such a communicator be smaller than a node.
#include "mends.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "split-by-job";

// The first rank of the communicator that is of this process's job, or MPI_UNDEFINED if all are.
int color_in(MPI_Comm communicator) {
    MPI_Group all = MPI_GROUP_NULL;
    MPI_Group world = MPI_GROUP_NULL;
    MPI_Group ours = MPI_GROUP_NULL;
    REAL(Comm_group)(communicator, &all);
    REAL(Comm_group)(MPI_COMM_WORLD, &world);
    REAL(Group_intersection)(all, world, &ours);
    int size_of_all = 0;
    int size_of_ours = 0;
    REAL(Group_size)(all, &size_of_all);
    REAL(Group_size)(ours, &size_of_ours);
    const int first = 0;
    int color = MPI_UNDEFINED;
    if (size_of_ours != size_of_all) {
        REAL(Group_translate_ranks)(ours, 1, &first, all, &color);
    }
    for (MPI_Group* group : {&all, &world, &ours}) {
        REAL(Group_free)(group);
    }
    return color;
}

}  // namespace

bool wants_split_by_job() { return whole_job_is_guarded() && needs<mend>(); }

int split_by_job(MPI_Comm communicator, int kind, int key, MPI_Info info, MPI_Comm* part) {
    int code = REAL(Comm_split_type)(communicator, kind, key, info, part);
    if (code != MPI_SUCCESS || kind != MPI_COMM_TYPE_SHARED || *part == MPI_COMM_NULL || !has_world()) {
        return code;
    }
    if (const int color = color_in(*part); color != MPI_UNDEFINED) {
        log(mend, "split", "a node's communicator");
        MPI_Comm node = *part;
        code = REAL(Comm_split)(node, color, 0, part);
        REAL(Comm_free)(&node);
    }
    return code;
}

}  // namespace shim
