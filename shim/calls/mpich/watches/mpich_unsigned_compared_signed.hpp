#pragma once

#include <algorithm>

#include "files/calls.hpp"
#include "mpich/abi/internals.hpp"
#include "mpich/anatomy.hpp"
#include "mpich/calls.hpp"

namespace shim {

// The other ranks' values are not known here, so it counts every such call.
struct MpichUnsignedComparedSigned : Watch {
    static constexpr std::string_view name = "mpich-unsigned-compared-signed";

    static bool is_cured() { return is_set_to("MPIR_CVAR_ENABLE_YAKSA_REDUCTION", {"0", "false", "no"}); }

    template <typename Call, typename = decltype(Call::op)>
    static bool concerns(const Call& call) {
        return compares(call.op);
    }

    template <typename Call, typename = decltype(Call::op)>
    static bool exposes(const Call& call) {
        return compares(call.op) && call.rank != MPI_PROC_NULL && is_unsigned(type_in(call));
    }

    static void note(const Reduction& reduction) {
        if (compares(reduction.op) && is_unsigned(reduction.type)) {
            expose<MpichUnsignedComparedSigned>(reduction);
        }
    }

    static bool concerns(const InnerReduction& call) { return compares(call.operation); }

    static int follow(const InnerReduction& call, Rest<InnerReduction> rest) {
        note({call.type, call.operation});
        return rest(call);
    }

private:
    static bool compares(MPI_Op op) { return (op == MPI_MAX) | (op == MPI_MIN); }

    static bool is_unsigned(MPI_Datatype type) {
        const MPI_Datatype types[] = {MPI_UNSIGNED, MPI_UNSIGNED_LONG,  MPI_UINT64_T,
                                      MPI_UINT32_T, MPI_UNSIGNED_SHORT, MPI_UNSIGNED_LONG_LONG,
                                      MPI_UINT16_T, MPI_UNSIGNED_CHAR,  MPI_UINT8_T};
        const MPI_Datatype element = is_built_in(type) ? type : anatomy_of(type).element;
        return std::find(std::begin(types), std::end(types), element) != std::end(types);
    }
};

}  // namespace shim
