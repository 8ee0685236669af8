// fetch-whole-pair, for mpich-short-int-fetch.
//
// MPI_Get_accumulate does the same under the same lock, and follows the type's map.
#include "mends.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "fetch-whole-pair";

}  // namespace

bool wants_whole_pairs() { return needs<mend>(); }

int fetch_whole_pair(const void* origin, void* result, MPI_Datatype type, int rank, MPI_Aint displacement,
                     MPI_Op op, MPI_Win window) {
    count(mend);
    return REAL(Get_accumulate)(origin, 1, type, result, 1, type, rank, displacement, 1, type, op, window);
}

}  // namespace shim
