// Turns an `MPI_Fetch_and_op` on `MPI_SHORT_INT` into an `MPI_Get_accumulate`.
//
// MPI_Get_accumulate does the same under the same lock, and follows the type's map.
#pragma once

#include "mpich/calls.hpp"

namespace shim {

struct FetchWholePair : Mend {
    static constexpr std::string_view name = "fetch-whole-pair";

    static bool concerns(const FetchAndOp& call) { return call.type == MPI_SHORT_INT; }
    static bool triggers(const FetchAndOp& call) { return concerns(call); }

    static int act(const FetchAndOp& call, Rest<FetchAndOp> /*rest*/) {
        return Fetch{false,     call.origin,       1, call.type, call.result, 1,          call.type,
                     call.rank, call.displacement, 1, call.type, call.op,     call.window}
            .start();
    }
};

}  // namespace shim
