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

    static int act(const VectorType& call, Rest<VectorType> /*rest*/) {
        const MPI_Aint in_a_pair[] = {0, -1};
        MPI_Datatype pair = MPI_DATATYPE_NULL;
        int code = REAL(Type_create_hindexed_block)(2, call.length, in_a_pair, call.old_type, &pair);
        if (code != MPI_SUCCESS) {
            return code;
        }
        MPI_Datatype members[] = {MPI_DATATYPE_NULL, call.old_type};
        code = REAL(Type_create_hvector)(call.blocks / 2, 1, -2, pair, &members[0]);
        REAL(Type_free)(&pair);
        if (code != MPI_SUCCESS) {
            return code;
        }
        const int lengths[] = {1, call.length};
        const MPI_Aint starts[] = {0, 1 - call.blocks};
        code = REAL(Type_create_struct)(1 + call.blocks % 2, lengths, starts, members, call.type);
        REAL(Type_free)(&members[0]);
        return code;
    }
};

}  // namespace shim
