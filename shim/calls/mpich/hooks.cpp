// The symbols that are hooked for MPICH and its derivatives alone.
#include "core/take.hpp"

namespace shim {

void prepare_for_mends() {}

void adopt_window(const Creation& creation) { Mends::tell(Made{creation, *creation.window}); }

// Nothing says that it has not.
bool has_met_other_jobs() { return true; }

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
