// Turns a fetch that UCX's atomics cannot do into an `MPI_Get_accumulate`.
//
// osc/ucx gives MPI_Fetch_and_op to UCX's atomics, which add and swap integers of 4 or 8 bytes. For anything
// else this calls MPI_Get_accumulate, which takes the same lock.
#pragma once

#include "openmpi/at_origin.hpp"

namespace shim {

struct FetchByAccumulate : Mend {
    static constexpr std::string_view name = "fetch-by-accumulate";
    static constexpr std::string_view relies_on = "finish-emulated-transfers plain-bounds";
    static constexpr unsigned windows = osc::ucx;

    static bool concerns(const Accumulation& call) {
        const TypeFacts& type = facts_of(call.target.type);
        if (!call.is_fetch_and_op) {
            return false;
        }
        if (type.size == 4 || type.size == 8) {
            return call.op == known::sum && !type.is_integer();
        }
        return release < version(5, 0) &&
               (call.op == known::sum || call.op == known::replace || call.op == known::no_op);
    }

    static bool triggers(const Accumulation& call) { return concerns(call); }

    static int act(const Accumulation& call, Rest<Accumulation> rest) {
        Accumulation general = call.in_general_form();
        // With MPI_REPLACE the origin is still read after the call has returned.
        if (call.op == known::replace) {
            return rest(general);
        }
        const OriginApart origin(general);
        return rest(general);
    }
};

}  // namespace shim
