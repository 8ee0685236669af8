// drop-nocheck, for sm-nocheck-wait-early and pt2pt-nocheck-lock-hangs.
//
// MPI_MODE_NOCHECK is only a hint. osc/sm gets it wrong in post and start, and osc/pt2pt in a lock. Post and
// start must agree on it, so there the mend is collective.
#include "mends.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "drop-nocheck";

int without_nocheck(int assertion, MPI_Win window, Component faulty) {
    if ((assertion & MPI_MODE_NOCHECK) == 0 || component_of(window) != faulty || !needs<mend>()) {
        return assertion;
    }
    count(mend);
    return assertion & ~MPI_MODE_NOCHECK;
}

}  // namespace

bool wants_post_checked() { return whole_job_is_guarded() && needs<mend>(); }

int post_with_check(MPI_Group group, int assertion, MPI_Win window) {
    return REAL(Win_post)(group, without_nocheck(assertion, window, Component::sm), window);
}

int start_with_check(MPI_Group group, int assertion, MPI_Win window) {
    return REAL(Win_start)(group, without_nocheck(assertion, window, Component::sm), window);
}

int assertion_for_lock(int assertion, MPI_Win window) {
    return without_nocheck(assertion, window, Component::pt2pt);
}

}  // namespace shim
