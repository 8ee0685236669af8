// Corrects two entries of the table of reductions as MPI starts. Where some rank lacks it, it mends only
// accumulates of the two predefined types.
//
// Open MPI's table leads these two types to kernels of the other signedness. This corrects the two entries as
// MPI starts, so it holds for collectives and derived types too, and no call costs more. Ranks that differed
// in that would get different answers from one MPI_Allreduce. So where some rank lacks the guard the table
// stays, and only an accumulate of the predefined types is mended, by giving it another type.
#pragma once

#include "openmpi/calls.hpp"

namespace shim {

struct CompareBySign : Mend {
    static constexpr std::string_view name = "compare-by-sign";
    static constexpr Reach reach = Reach::partly_collective;

    static void note(const Started& started) {
        if (!all_start_with_it(started)) {
            return;
        }
        if (reduce_like(MPI_OFFSET, MPI_INT64_T) | reduce_like(MPI_UNSIGNED_LONG, MPI_UINT64_T)) {
            log(name, "corrected", "the table of reductions");
        }
        is_table_right = true;
    }

    static bool wants(Hook<Accumulation> /*call*/, MPI_Win /*window*/) { return !is_table_right; }

    static bool concerns(const Accumulation& /*call*/) { return !is_table_right; }

    static bool triggers(const Accumulation& call) {
        return concerns(call) && (call.op == known::max || call.op == known::min) && call.is_plain() &&
               model_for(call.target.type) != nullptr;
    }

    static int act(const Accumulation& call, Rest<Accumulation> rest) {
        Accumulation retyped = call;
        retyped.origin.type = retyped.target.type = model_for(call.target.type);
        retyped.result.type = call.fetches() ? retyped.target.type : nullptr;
        return rest(retyped);
    }

private:
    static inline bool is_table_right = false;

    static MPI_Datatype model_for(MPI_Datatype type) {
        return type == MPI_OFFSET ? MPI_INT64_T : type == MPI_UNSIGNED_LONG ? MPI_UINT64_T : nullptr;
    }
};

}  // namespace shim
