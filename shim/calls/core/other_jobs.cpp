// Whether a communicator reaches into another job.
#include <algorithm>
#include <initializer_list>

#include "core/library.hpp"

namespace shim {
namespace {

// Those members of a communicator's group that are of this job. It frees the groups that it has made.
class OwnMembers {
public:
    OwnMembers(MPI_Comm communicator, int (*find_group)(MPI_Comm, MPI_Group*)) {
        find_group(communicator, &all_);
        if (has_world()) {
            REAL(Comm_group)(MPI_COMM_WORLD, &job_);
        }
#ifdef MPI_SESSION_NULL
        if (job_ == MPI_GROUP_NULL) {
            REAL(Session_init)(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session_);
            REAL(Group_from_session_pset)(session_, "mpi://WORLD", &job_);
        }
#endif
        REAL(Group_intersection)(all_, job_, &own_);
    }
    OwnMembers(const OwnMembers&) = delete;
    OwnMembers& operator=(const OwnMembers&) = delete;
    ~OwnMembers() {
        for (MPI_Group* const group : {&all_, &job_, &own_}) {
            REAL(Group_free)(group);
        }
#ifdef MPI_SESSION_NULL
        if (session_ != MPI_SESSION_NULL) {
            REAL(Session_finalize)(&session_);
        }
#endif
    }

    bool are_all() const {
        int sizes[2] = {};
        REAL(Group_size)(all_, sizes);
        REAL(Group_size)(own_, sizes + 1);
        return sizes[0] == sizes[1];
    }

    int first() const {
        int ranks[2] = {};
        REAL(Group_translate_ranks)(own_, 1, ranks, all_, ranks + 1);
        return ranks[1];
    }

private:
    MPI_Group all_ = MPI_GROUP_NULL;
    MPI_Group job_ = MPI_GROUP_NULL;
    MPI_Group own_ = MPI_GROUP_NULL;
#ifdef MPI_SESSION_NULL
    MPI_Session session_ = MPI_SESSION_NULL;
#endif
};

// Open MPI compares each member of one group with each of the other, so there the first answers are kept. An
// attribute would not do: the call may come from a callback while the library goes through the attributes.
// A handle is the group's address, so a group that is never freed keeps its own.
bool has_strangers(MPI_Comm communicator, int (*find_group)(MPI_Comm, MPI_Group*)) {
    constexpr int most = is_open_mpi ? 64 : 0;
    static std::atomic<int> taken{0};
    static struct {
        std::atomic<MPI_Group> group;
        bool answer;
    } kept[most + 1];
    MPI_Group group = MPI_GROUP_NULL;
    find_group(communicator, &group);
    const auto* const found =
        std::find_if(kept, kept + most, [&](const auto& each) { return each.group == group; });
    const bool is_new = found == kept + most;
    const bool answer = is_new ? !OwnMembers(communicator, find_group).are_all() : found->answer;
    if (const int place = is_new && taken < most ? taken++ : most; place < most) {
        kept[place].answer = answer;
        kept[place].group = group;
    } else {
        REAL(Group_free)(&group);
    }
    return answer;
}

}  // namespace

// In a session MPICH cannot meet another job. An intercommunicator may have the strangers in either group.
bool spans_jobs(MPI_Comm communicator) {
    if (communicator == MPI_COMM_WORLD || !(is_open_mpi || has_world())) {
        return false;
    }
    int is_inter = 0;
    REAL(Comm_test_inter)(communicator, &is_inter);
    return has_strangers(communicator, REAL(Comm_group)) ||
           (is_inter != 0 && has_strangers(communicator, REAL(Comm_remote_group)));
}

int first_of_this_job_in(MPI_Comm communicator) { return OwnMembers(communicator, REAL(Comm_group)).first(); }

}  // namespace shim
