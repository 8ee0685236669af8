// pace-requests, for ucx-many-requests-crash.
//
// Each request of osc/ucx waits in a flush of its own, and UCX dies of thousands. So every so often they are
// all completed. Requests exist only in passive epochs, where a flush is legal.
#include "mends.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "pace-requests";

}  // namespace

bool wants_requests_paced() { return needs<mend>(); }

int pace_requests(int code, MPI_Win window) {
    constexpr unsigned most_outstanding = 128;
    WindowFacts* facts =
        code == MPI_SUCCESS && watch::has(window) && needs<mend>() ? facts_of(window) : nullptr;
    if (facts == nullptr || facts->component != Component::ucx ||
        __atomic_add_fetch(&facts->requests, 1, __ATOMIC_RELAXED) % most_outstanding != 0) {
        return code;
    }
    count(mend);
    return REAL(Win_flush_all)(window);
}

}  // namespace shim
