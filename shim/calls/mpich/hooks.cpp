// The symbols that are hooked for MPICH and its derivatives alone.
#include <utility>

#include "core/take.hpp"

namespace shim {

// A session gives no verdict, and its mends may have gone by that before MPI_Init gives one. So a rank that
// begins with a session leaves no mark, and the others then decide as it does.
void prepare_to_start(bool is_session) {
    static bool has_begun = false;
    if (!std::exchange(has_begun, true) && !is_session) {
        prepare_to_leave_mark();
    }
    Below<Mends, UcxRegistration, signed char(void*, const void*, void*)>::hook("ucp_mem_map");
    Below<Mends, UcxQuery, signed char(void*, void*)>::hook("ucp_mem_query");
    Below<Mends, UcxWorkerCreation, signed char(void*, const void*, void**)>::hook("ucp_worker_create");
    Below<Mends, UcxDisconnection, void*(void*)>::hook("ucp_disconnect_nb");
    Below<Mends, UcxWorkerEnding, void(void*)>::hook("ucp_worker_destroy");
}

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
TAKE_BOTH(Rput, 9, RequestPut)
TAKE_BOTH(Rget, 9, RequestGet)
TAKE_BOTH(Get_accumulate, 12, Fetch)
TAKE_BOTH(Rget_accumulate, 13, Fetch)
TAKE_BOTH(Accumulate, 9, Accumulate)
TAKE_BOTH(Raccumulate, 10, Accumulate)
#if CUTS_LARGE_COUNTS
TAKE(Put_c, 8, LargeTransfer<true>)
TAKE(Get_c, 8, LargeTransfer<false>)
#endif

// It needs its caller, which WRAP does not keep. The arguments are words for the same reason as there.
HOOK int hook_contiguous(Word count, Word type, Word made) __asm__("PMPI_Type_contiguous");
int hook_contiguous(Word count, Word type, Word made) {
    static Next<int(Word, Word, Word)> next("PMPI_Type_contiguous");
    if (next.get() == nullptr) {
        return MPI_ERR_OTHER;
    }
    if (!is_built_for_this_mpi()) {
        return next.get()(count, type, made);
    }
    const Site site{__builtin_return_address(0), reinterpret_cast<void*>(next.get())};
    return Mends::take(InnerContiguous{site, (int)count, (MPI_Datatype)type, (MPI_Datatype*)made});
}
