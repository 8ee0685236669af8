// Answers `MPI_Win_shared_query` of `MPI_PROC_NULL` by asking about the first rank that has memory in the
// window.
//
// MPI_PROC_NULL stands for the first rank whose part is not empty, so this asks about that rank by number.
#pragma once

#include "openmpi/calls.hpp"

namespace shim {

struct QueryFirstPart : Mend {
    static constexpr std::string_view name = "query-first-part";
    static constexpr unsigned windows = osc::ucx;

    static bool concerns(const SharedQuery& call) { return call.rank == MPI_PROC_NULL; }
    static bool triggers(const SharedQuery& call) { return concerns(call); }

    static int act(const SharedQuery& call, Rest<SharedQuery> rest) {
        int code = rest(call);
        if (code != MPI_SUCCESS || *call.size == 0) {
            return code;
        }
        SharedQuery by_number = call;
        *call.size = 0;
        for (by_number.rank = 0; code == MPI_SUCCESS && *call.size == 0; ++by_number.rank) {
            code = rest(by_number);
        }
        return code;
    }
};

}  // namespace shim
