// Does a short accumulate of integers with compare-and-swap, for osc/rdma.
//
// The component's own swap is one of the network's atomics and takes no lock, so a get and a put under the
// lock would overwrite it. A swap that is made to take the lock is atomic against both kinds.
#pragma once

#include <cstring>

#include "openmpi/calls.hpp"

namespace shim {

inline constexpr Count most_swapped = 32;

// `step` is the displacement from one element to the next. osc/rdma's swap is complete when it returns.
inline int reduce_by_swaps(const Accumulation& call, MPI_Aint step, Rest<Accumulation> rest) {
    const std::size_t size = facts_of(call.target.type).size;
    MPI_Datatype bits = size == 8 ? MPI_UINT64_T : MPI_UINT32_T;
    alignas(8) char operands[8 * most_swapped];
    alignas(8) char values[8 * most_swapped];
    MPI_Request request = nullptr;
    Accumulation look = call.in_general_form();
    look.origin = {nullptr, 0, call.target.type};
    look.result = {values, call.target.count, call.target.type};
    look.op = known::no_op;
    look.request = &request;
    int code = copy(call.origin, {operands, call.target.count, call.target.type});
    code = code == MPI_SUCCESS ? rest(look) : code;
    code = code == MPI_SUCCESS ? REAL(Wait)(&request, MPI_STATUS_IGNORE) : code;

    const SwapsTakeTheLock under_lock(call.window);
    for (Count element = 0; element < call.target.count && code == MPI_SUCCESS;) {
        char* const value = values + element * size;
        std::uint64_t wanted = 0;  // The library may touch 8 bytes of a narrower one.
        std::memcpy(&wanted, value, size);
        const std::uint64_t expected = wanted;
        std::uint64_t found = expected;
        reduce({operands + element * size, 1, call.target.type}, {&wanted, 1, call.target.type}, call.op);
        if (wanted != expected) {
            const MPI_Aint place = call.displacement + static_cast<MPI_Aint>(element) * step;
            code = Swap{call.kind, &wanted, &expected, &found, bits, call.rank, place, call.window}.start();
        }
        element += std::memcmp(&found, value, size) == 0 ? 1 : 0;
        std::memcpy(value, &found, size);
    }
    return code == MPI_SUCCESS && call.fetches() ? copy(look.result, call.result) : code;
}

}  // namespace shim
