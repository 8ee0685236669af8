// complete-at-once, for mpich-request-completes-early, rdma-request-freed-early and
// ucx-dynamic-request-crash.
//
// A transfer whose request the library would get wrong is made without one and flushed, and the application
// gets a request that is complete.
#include "mends.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "complete-at-once";

}  // namespace

bool wants_completion_at_once() { return needs<mend>(); }

bool goes_in_pieces(int rank, MPI_Datatype origin, MPI_Datatype target) {
    return needs<mend>() && rank != MPI_PROC_NULL && origin != MPI_DATATYPE_NULL &&
           target != MPI_DATATYPE_NULL && (is_derived(origin) || is_derived(target));
}

int complete_at_once(int code, int rank, MPI_Win window, MPI_Request* request) {
    count(mend);
    code = code == MPI_SUCCESS ? REAL(Win_flush_local)(rank, window) : code;
    return code == MPI_SUCCESS
               ? REAL(Rget)(nullptr, 0, MPI_BYTE, MPI_PROC_NULL, 0, 0, MPI_BYTE, window, request)
               : code;
}

}  // namespace shim
