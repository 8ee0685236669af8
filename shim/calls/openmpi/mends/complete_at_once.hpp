// Flushes an `MPI_Rput` or `MPI_Rget` whose request would crash, and returns a request that is already
// complete.
//
// A transfer whose request the component would get wrong is made without one and flushed, and the application
// gets a request that is complete.
#pragma once

#include "openmpi/calls.hpp"

namespace shim {

struct CompleteAtOnce : Mend {
    static constexpr std::string_view name = "complete-at-once";
    static constexpr bool rdma_frees_early = is_catalogued("rdma-request-freed-early");
    static constexpr unsigned windows = osc::ucx | (rdma_frees_early ? unsigned{osc::rdma} : 0U);

    template <Direction direction>
    static bool wants(Hook<Transfer<direction, true>> /*call*/, MPI_Win window) {
        return rdma_frees_early || is_dynamic(window);
    }

    template <Direction direction>
    static bool triggers(const Transfer<direction, true>& call) {
        if (call.kind == osc::ucx) {
            return is_dynamic(call.window);
        }
        return !(call.local.is_contiguous() && call.target.is_contiguous());
    }

    template <Direction direction>
    static int act(const Transfer<direction, true>& call, Rest<Transfer<direction, true>> /*rest*/) {
        const int code = call.start_without_request();
        *call.request = known::complete_request;
        return code == MPI_SUCCESS ? library_for(call.kind).flush_local(call.rank, call.window) : code;
    }

    template <typename Call>
    static std::string_view defect_of(const Call& call) {
        return call.kind == osc::ucx ? "ucx-dynamic-request-crash" : "rdma-request-freed-early";
    }

private:
    static bool is_dynamic(MPI_Win window) { return end_of(window)->flavor == MPI_WIN_FLAVOR_DYNAMIC; }
};

}  // namespace shim
