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
    static constexpr unsigned windows = osc::ucx | osc::rdma;

    template <Direction direction>
    static bool wants(Hook<Transfer<direction, true>> call, MPI_Win window) {
        rdma_frees_early = rdma_frees_early || asked_once([] { return is_added<CompleteAtOnce>(); });
        return call.kind == osc::ucx ? is_dynamic(window) : rdma_frees_early;
    }

    template <Direction direction>
    static bool triggers(const Transfer<direction, true>& call) {
        if (call.kind == osc::ucx) {
            return is_dynamic(call.window);
        }
        return !(call.local.is_contiguous() && call.target.is_contiguous()) && rdma_frees_early;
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
    static inline bool rdma_frees_early = is_catalogued("rdma-request-freed-early");

    static bool is_dynamic(MPI_Win window) { return end_of(window)->flavor == MPI_WIN_FLAVOR_DYNAMIC; }
};

}  // namespace shim
