// drop-nocheck (collective), for sm-nocheck-wait-early.
//
// MPI_MODE_NOCHECK is only a hint, and osc/sm gets it wrong. Post and start must agree on it, so it is
// dropped only on windows whose ranks are all on one node, and so all have one environment.
#include "../switches.hpp"
#include "mends.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "drop-nocheck";

bool job_is_on_one_node() {
    return number_in("OMPI_COMM_WORLD_LOCAL_SIZE", 0) == number_in("OMPI_COMM_WORLD_SIZE", 1);
}

int without_nocheck(int assertion, MPI_Win window) {
    int* flavor = nullptr;
    int found = 0;
    if ((assertion & MPI_MODE_NOCHECK) == 0 ||
        REAL(Win_get_attr)(window, MPI_WIN_CREATE_FLAVOR, &flavor, &found) != MPI_SUCCESS || found == 0) {
        return assertion;
    }
    const bool on_one_node =
        *flavor == MPI_WIN_FLAVOR_SHARED || (*flavor == MPI_WIN_FLAVOR_ALLOCATE && job_is_on_one_node());
    return on_one_node ? assertion & ~MPI_MODE_NOCHECK : assertion;
}

}  // namespace

bool wants_nocheck_dropped() { return built_for_open_mpi && whole_job_is_guarded() && is_on(mend); }

int post_with_check(MPI_Group group, int assertion, MPI_Win window) {
    return REAL(Win_post)(group, without_nocheck(assertion, window), window);
}

int start_with_check(MPI_Group group, int assertion, MPI_Win window) {
    return REAL(Win_start)(group, without_nocheck(assertion, window), window);
}

}  // namespace shim
