// Builds a vector that steps back by one byte from pairs of blocks. Its envelope is then that of a struct.
//
// A vector whose stride is -1 byte gets the same type map from pairs of blocks, which step back by two.
#pragma once

#include "openmpi/other_calls.hpp"

namespace shim {

struct StepInPairs : Mend {
    static constexpr std::string_view name = "step-in-pairs";

    static bool concerns(const VectorType& call) { return call.stride == -1 || call.stride == 1; }

    // Anything invalid goes to the library as it is, which has its own answers to it.
    static bool triggers(const VectorType& call) {
        if (!concerns(call) || call.blocks <= 1 || call.length <= 0 || call.old_type == nullptr ||
            call.old_type == MPI_DATATYPE_NULL || call.type == nullptr) {
            return false;
        }
        MPI_Aint bound = 0;
        MPI_Aint unit = 1;
        if (!call.is_in_bytes) {
            REAL(Type_get_extent)(call.old_type, &bound, &unit);
        }
        return unit * call.stride == -1 && (call.is_in_bytes || call.stride != call.length);
    }

    // MPI_Type_get_envelope refuses a type that was made with large counts, so each form keeps to its own.
    static int act(const VectorType& call, Rest<VectorType> /*rest*/) {
#if MPI_VERSION >= 4
        if (call.is_large) {
            return build<MPI_Count, MPI_Count>(call, REAL(Type_create_hindexed_block_c),
                                               REAL(Type_create_hvector_c), REAL(Type_create_struct_c));
        }
#endif
        return build<int, MPI_Aint>(call, REAL(Type_create_hindexed_block), REAL(Type_create_hvector),
                                    REAL(Type_create_struct));
    }

private:
    template <typename Number, typename Place, typename List, typename Repeat, typename Join>
    static int build(const VectorType& call, List list, Repeat repeat, Join join) {
        const auto blocks = static_cast<Number>(call.blocks);
        const auto length = static_cast<Number>(call.length);
        const Place in_a_pair[] = {0, -1};
        MPI_Datatype pair = MPI_DATATYPE_NULL;
        int code = list(2, length, in_a_pair, call.old_type, &pair);
        if (code != MPI_SUCCESS) {
            return code;
        }
        MPI_Datatype members[] = {MPI_DATATYPE_NULL, call.old_type};
        code = repeat(blocks / 2, 1, -2, pair, &members[0]);
        REAL(Type_free)(&pair);
        if (code != MPI_SUCCESS) {
            return code;
        }
        const Number lengths[] = {1, length};
        const Place starts[] = {0, 1 - blocks};
        code = join(1 + blocks % 2, lengths, starts, members, call.type);
        REAL(Type_free)(&members[0]);
        return code;
    }
};

}  // namespace shim
