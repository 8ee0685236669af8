// Whether a communicator reaches into another job.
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

// An intercommunicator may have the strangers in either group.
bool has_strangers(MPI_Comm communicator) {
    int is_inter = 0;
    REAL(Comm_test_inter)(communicator, &is_inter);
    return !OwnMembers(communicator, REAL(Comm_group)).are_all() ||
           (is_inter != 0 && !OwnMembers(communicator, REAL(Comm_remote_group)).are_all());
}

}  // namespace

// Open MPI compares each member of one group with each of the other, so there the answer is kept with the
// communicator. A key does not outlive a session, and in one MPICH cannot meet another job.
bool spans_jobs(MPI_Comm communicator) {
    if (communicator == MPI_COMM_WORLD || !has_world() || !is_open_mpi) {
        return communicator != MPI_COMM_WORLD && (is_open_mpi || has_world()) && has_strangers(communicator);
    }
    static std::atomic<int> key{MPI_KEYVAL_INVALID};
    if (int made = 0; key == MPI_KEYVAL_INVALID) {
        const auto copy_nothing = [](MPI_Comm, int, void*, void*, void*, int* copies) { return *copies = 0; };
        const auto delete_nothing = [](MPI_Comm, int, void*, void*) { return 0; };
        REAL(Comm_create_keyval)(copy_nothing, delete_nothing, &made, nullptr);
        key = made;
    }
    void* answer = nullptr;
    if (int is_kept = 0; REAL(Comm_get_attr)(communicator, key, &answer, &is_kept), is_kept == 0) {
        answer = has_strangers(communicator) ? &key : nullptr;
        REAL(Comm_set_attr)(communicator, key, answer);
    }
    return answer != nullptr;
}

int first_of_this_job_in(MPI_Comm communicator) { return OwnMembers(communicator, REAL(Comm_group)).first(); }

}  // namespace shim
