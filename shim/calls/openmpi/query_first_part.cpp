// query-first-part, for ucx-query-of-proc-null.
//
// MPI_PROC_NULL stands for the first rank whose part is not empty, so this asks about that rank by number.
#include "mends.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "query-first-part";

}  // namespace

bool wants_first_part_queried() { return needs<mend>(); }

int query_first_part(MPI_Win window, int rank, MPI_Aint* size, int* unit, void* base) {
    int code = REAL(Win_shared_query)(window, rank, size, unit, base);
    if (code != MPI_SUCCESS || rank != MPI_PROC_NULL || *size == 0 ||
        component_of(window) != Component::ucx) {
        return code;
    }
    count(mend);
    *size = 0;
    for (rank = 0; code == MPI_SUCCESS && *size == 0; ++rank) {
        code = REAL(Win_shared_query)(window, rank, size, unit, base);
    }
    return code;
}

}  // namespace shim
