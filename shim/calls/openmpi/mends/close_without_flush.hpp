// Leaves osc/ucx's endpoints across hosts to end with their worker in `MPI_Finalize`, without a last flush.
//
// By then every window is gone and the ranks have waited for each other, so there is nothing left to flush.
#pragma once

#include "openmpi/calls.hpp"
#include "openmpi/other_calls.hpp"

namespace shim {

struct CloseWithoutFlush : Mend {
    static constexpr std::string_view name = "close-without-flush";
    static constexpr bool is_possible = release >= version(4, 0);  // as its hook
    static constexpr unsigned windows = osc::ucx;
    static constexpr bool can_observe = false;

    static void note(const Made& made) { spans_hosts = spans_hosts || !is_on_one_node(made.communicator); }

    // Any endpoint that is closed after this is the program's own.
    static void note(const UcxPoolClosing& /*closing*/) { spans_hosts = spans_hosts && !is_finalized(); }

    static bool concerns(const UcxEndpointEnd& /*call*/) { return spans_hosts; }
    static bool triggers(const UcxEndpointEnd& /*call*/) { return spans_hosts && is_finalized(); }
    static bool act(const UcxEndpointEnd& /*call*/, Rest<UcxEndpointEnd> /*rest*/) { return false; }

private:
    static inline std::atomic<bool> spans_hosts{false};

    // Open MPI says so from early in MPI_Finalize.
    static bool is_finalized() {
        int answer = 0;
        return REAL(Finalized)(&answer) == MPI_SUCCESS && answer != 0;
    }
};

}  // namespace shim
