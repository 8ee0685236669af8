// fetch-by-accumulate, for ucx-atomics-by-width.
//
// osc/ucx gives MPI_Fetch_and_op to UCX's atomics, which add and swap integers of 4 or 8 bytes. For anything
// else this calls MPI_Get_accumulate, which takes the same lock.
#include "mends.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "fetch-by-accumulate";

// Those that counters use. Another integer merely takes the slower way.
bool is_integer(MPI_Datatype type) {
    for (MPI_Datatype integer :
         {MPI_INT, MPI_LONG, MPI_INT64_T, MPI_UINT64_T, MPI_LONG_LONG, MPI_INT32_T, MPI_UINT32_T,
          MPI_UNSIGNED, MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG, MPI_AINT, MPI_INTEGER}) {
        if (type == integer) {
            return true;
        }
    }
    return false;
}

}  // namespace

std::optional<int> fetch_by_accumulate(const Accumulation& call, const WindowFacts& facts) {
    if (facts.component != Component::ucx || is_integer(call.target.type) || !needs<mend>()) {
        return std::nullopt;
    }
    int size = 0;
    REAL(Type_size)(call.target.type, &size);
    if ((size == 4 || size == 8) && call.op != MPI_SUM) {
        return std::nullopt;
    }
    count(mend);
    return call.start();
}

}  // namespace shim
