// The symbols that are hooked for MPICH and its derivatives alone.
#include "core/take.hpp"

namespace shim {

void prepare_for_mends(const Started& /*started*/) {}

void adopt_window(const Creation& creation) { Mends::tell(Made{creation, *creation.window}); }

bool all_are_guarded(MPI_Comm communicator) {
    return communicator != MPI_COMM_NULL && count_heads(communicator, head_count_tag);
}

bool all_are_guarded_in(const Creation& creation) {
    return all_are_guarded(own_communicator_of(*creation.window));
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
TAKE(Fetch_and_op, 7, FetchAndOp)
TAKE(Comm_split_type, 5, SplitByType)
TAKE_BOTH(Rget, 9, RequestGet)
#if MPICH_NUMVERSION >= 40100000
TAKE_BOTH(Get_accumulate, 12, Fetch)
TAKE_BOTH(Rget_accumulate, 13, Fetch)
#endif

HOOK signed char ucp_mem_map(void* context, const void* parameters, void* handle) {
    return Mends::take(UcxRegistration{context, parameters, handle});
}

HOOK signed char ucp_mem_query(void* handle, void* attributes) {
    return Mends::take(UcxQuery{handle, attributes});
}
