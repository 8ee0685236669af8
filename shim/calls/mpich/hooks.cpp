// The symbols that are hooked for MPICH and its derivatives alone.
#include "core/take.hpp"

namespace shim {

namespace {

// The key of an attribute that marks a communicator whose ranks have been counted. A key does not outlive the
// session in which it was made, so only MPI_Init makes one.
std::atomic<int> counted{MPI_KEYVAL_INVALID};

}  // namespace

void prepare_for_mends(const Started& started) {
    if (int key = MPI_KEYVAL_INVALID; !started.is_session && collective_mends != 0) {
        REAL(Comm_create_keyval)(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, nullptr);
        counted = key;
    }
}

void adopt_window(const Creation& creation) { Mends::tell(Made{creation, *creation.window}); }

bool all_are_guarded(MPI_Comm communicator) {
    return communicator != MPI_COMM_NULL && count_heads(communicator, head_count_tag);
}

// All ranks make the windows of one communicator in the same order, so all remember the same, even with
// threads.
bool all_are_guarded_in(const Creation& creation) {
    const bool remembers = counted != MPI_KEYVAL_INVALID && has_world();
    void* unused = nullptr;
    int is_marked = 0;
    if (remembers) {
        REAL(Comm_get_attr)(creation.communicator, counted, &unused, &is_marked);
    }
    if (is_marked != 0) {
        return true;
    }
    const bool are_guarded = all_are_guarded(own_communicator_of(*creation.window));
    if (are_guarded && remembers) {
        REAL(Comm_set_attr)(creation.communicator, counted, nullptr);
    }
    return are_guarded;
}

}  // namespace shim

using namespace shim;

#if MPI_VERSION >= 4
#define TAKE_BOTH(name, arity, Call) TAKE(name, arity, Call, false) TAKE(name##_c, arity, Call, true)
#else
#define TAKE_BOTH(name, arity, Call) TAKE(name, arity, Call, false)
#endif

TAKE(Win_post, 3, Post)
TAKE(Win_start, 3, Start)
TAKE(Win_lock, 4, Lock)
TAKE(Win_lock_all, 2, LockAll)
TAKE(Fetch_and_op, 7, FetchAndOp)
TAKE(Comm_split_type, 5, SplitByType)
TAKE_BOTH(Rget, 9, RequestGet)
TAKE_BOTH(Get_accumulate, 12, Fetch)
TAKE_BOTH(Rget_accumulate, 13, Fetch)
TAKE_BOTH(Accumulate, 9, Accumulate)
TAKE_BOTH(Raccumulate, 10, Accumulate)

TAKE_BELOW(ucp_mem_map, UcxRegistration, signed char, (void* context, const void* parameters, void* handle),
           context, parameters, handle)
TAKE_BELOW(ucp_mem_query, UcxQuery, signed char, (void* handle, void* attributes), handle, attributes)

HOOK signed char ucp_worker_create(void* context, const void* parameters, void** worker) {
    const Site& site = THIS_SITE(ucp_worker_create);
    const signed char status = site.forward<signed char>(context, parameters, worker);
    if (status == 0) {
        Mends::tell(UcxWorkerMade{*worker, __builtin_return_address(0)});
    }
    return status;
}

HOOK void* ucp_disconnect_nb(void* endpoint) {
    const Site& site = THIS_SITE(ucp_disconnect_nb);
    Mends::tell(UcxDisconnecting{__builtin_return_address(0)});
    return site.forward<void*>(endpoint);
}

HOOK void ucp_worker_destroy(void* worker) {
    const Site& site = THIS_SITE(ucp_worker_destroy);
    Mends::tell(UcxWorkerEnding{worker});
    site.forward<void>(worker);
}
