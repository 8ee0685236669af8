// drop-no-locks, for ucx-no-locks-crash.
//
// no_locks is only a hint. It goes for every window, since the component is chosen after it is read.
#include "mends.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "drop-no-locks";

}  // namespace

bool wants_no_locks_dropped() { return OMPI_MAJOR_VERSION >= 5 && needs<mend>(); }

MPI_Info without_no_locks(MPI_Info info) {
    int length = 0;
    int found = 0;
    MPI_Info copy = info;
    if (wants_no_locks_dropped() && info != nullptr && info != MPI_INFO_NULL &&
        REAL(Info_get_valuelen)(info, "no_locks", &length, &found) == MPI_SUCCESS && found != 0 &&
        REAL(Info_dup)(info, &copy) == MPI_SUCCESS) {
        count(mend);
        REAL(Info_delete)(copy, "no_locks");
    }
    return copy;
}

}  // namespace shim
