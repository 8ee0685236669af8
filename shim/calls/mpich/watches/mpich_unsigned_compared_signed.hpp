#pragma once

#include <algorithm>

#include "mpich/anatomy.hpp"
#include "mpich/calls.hpp"
#include "mpich/internals.hpp"

namespace shim {

// The target's values are not known here, so it counts every such call.
struct MpichUnsignedComparedSigned : Watch {
    static constexpr std::string_view name = "mpich-unsigned-compared-signed";

    static bool is_cured() { return is_set_to("MPIR_CVAR_ENABLE_YAKSA_REDUCTION", {"0", "false", "no"}); }

    template <typename Call, typename = decltype(Call::op)>
    static bool concerns(const Call& call) {
        return (call.op == MPI_MAX) | (call.op == MPI_MIN);
    }

    template <typename Call, typename = decltype(Call::op)>
    static bool exposes(const Call& call) {
        constexpr MPI_Datatype types[] = {MPI_UNSIGNED, MPI_UNSIGNED_LONG,  MPI_UINT64_T,
                                          MPI_UINT32_T, MPI_UNSIGNED_SHORT, MPI_UNSIGNED_LONG_LONG,
                                          MPI_UINT16_T, MPI_UNSIGNED_CHAR,  MPI_UINT8_T};
        if (!concerns(call) || call.rank == MPI_PROC_NULL) {
            return false;
        }
        const MPI_Datatype element =
            is_built_in(type_in(call)) ? type_in(call) : anatomy_of(type_in(call)).element;
        return std::find(std::begin(types), std::end(types), element) != std::end(types);
    }
};

}  // namespace shim
