// Whether a communicator reaches into another job.
#include <algorithm>
#include <initializer_list>
#include <utility>

#include "core/library.hpp"

namespace shim {
namespace {

struct Membership {
    bool has_strangers;
    int first_of_this_job;
};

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

    Membership membership() const {
        int sizes[2] = {};
        int ranks[2] = {};
        REAL(Group_size)(all_, sizes);
        REAL(Group_size)(own_, sizes + 1);
        if (sizes[1] > 0 && sizes[1] < sizes[0]) {
            REAL(Group_translate_ranks)(own_, 1, ranks, all_, ranks + 1);
        }
        return {sizes[0] != sizes[1], ranks[1]};
    }

private:
    MPI_Group all_ = MPI_GROUP_NULL;
    MPI_Group job_ = MPI_GROUP_NULL;
    MPI_Group own_ = MPI_GROUP_NULL;
#ifdef MPI_SESSION_NULL
    MPI_Session session_ = MPI_SESSION_NULL;
#endif
};

// Open MPI compares each member of one group with each of the other, so there the latest answers are kept. An
// attribute would not do: the call may come from a callback while the library goes through the attributes.
// A handle is the group's address, so a group that is not freed keeps its own.
Membership membership_of(MPI_Comm communicator, int (*find_group)(MPI_Comm, MPI_Group*)) {
    static struct {
        MPI_Group group;
        bool stays;  // The group's session may have ended, and then it cannot be freed.
        Membership answer;
    } kept[64];
    static unsigned turn = 0;
    static std::atomic<bool> is_in_use{false};
    if (!is_open_mpi || is_in_use.exchange(true, std::memory_order_acquire)) {
        return OwnMembers(communicator, find_group).membership();
    }
    MPI_Group group = MPI_GROUP_NULL;
    find_group(communicator, &group);
    const auto* const found =
        std::find_if(kept, std::end(kept), [&](const auto& each) { return each.group == group; });
    const Membership answer =
        found != std::end(kept) ? found->answer : OwnMembers(communicator, find_group).membership();
    if (found == std::end(kept)) {
        auto& oldest = kept[turn++ % std::size(kept)];
        if (oldest.group == MPI_Group{} || (!oldest.stays && has_world())) {
            oldest = {std::exchange(group, oldest.group), !has_world(), answer};
        }
    }
    is_in_use.store(false, std::memory_order_release);
    if (group != MPI_Group{}) {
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
    return membership_of(communicator, REAL(Comm_group)).has_strangers ||
           (is_inter != 0 && membership_of(communicator, REAL(Comm_remote_group)).has_strangers);
}

int first_of_this_job_in(MPI_Comm communicator) {
    return membership_of(communicator, REAL(Comm_group)).first_of_this_job;
}

}  // namespace shim
