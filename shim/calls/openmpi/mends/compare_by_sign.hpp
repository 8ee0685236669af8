// Corrects two entries of the table of reductions as MPI starts. Where some rank lacks it, it mends only
// accumulates of the two predefined types.
//
// Open MPI's table leads these two types to kernels of the other signedness. This corrects the two entries as
// MPI starts, so it holds for collectives and derived types too, and no call costs more. Ranks that differed
// in that would get different answers from one MPI_Allreduce. So where some rank lacks the guard the table
// stays, and only an accumulate of the predefined types is mended, by giving it another type. Another
// job may lack it too, so a collective with one gets a type that compares as the library's did.
#pragma once

#include "openmpi/watched_kernel.hpp"

namespace shim {

struct CompareBySign : Mend {
    static constexpr std::string_view name = "compare-by-sign";
    static constexpr Reach reach = Reach::partly_collective;

    static void note(const Started& /*started*/) {
        const bool corrects = is_on<CompareBySign>() && has_learnt_the_insides() && is_whole_job_guarded();
        if (corrects && (correct(MPI_OFFSET) | correct(MPI_UNSIGNED_LONG))) {
            log(name, "corrected", "the table of reductions");
        }
        retypes = retypes && is_on<CompareBySign>() && !corrects;
        if (!retypes && is_counting() && has_learnt_the_insides()) {
            watch<0>(offset_defect, MPI_OFFSET);
            watch<2>(unsigned_long_defect, MPI_UNSIGNED_LONG);
        }
    }

    static void note(const CollectiveReduction& call) {
        if ((call.op == known::max || call.op == known::min) && model_for(call.type) != nullptr &&
            is_corrected[call.type == known::offset] && !all_are_guarded(call.communicator)) {
            call.type = call.type == known::offset ? MPI_UINT64_T : MPI_INT64_T;
        }
    }

    // The two orders agree on numbers that have the same highest bit.
    static bool goes_wrong(const std::int64_t* first, const std::int64_t* second, int count) {
        typedef std::int64_t Lanes __attribute__((vector_size(32), aligned(1), may_alias));  // NOLINT
        Lanes differences{};
        for (; count >= 4; count -= 4, first += 4, second += 4) {
            differences |= *reinterpret_cast<const Lanes*>(first) ^ *reinterpret_cast<const Lanes*>(second);
        }
        for (int index = 0; index < count; ++index) {
            differences[0] |= first[index] ^ second[index];
        }
        return (differences[0] | differences[1] | differences[2] | differences[3]) < 0;
    }

    static bool is_for(MPI_Datatype type, MPI_Datatype watched) { return type == watched; }
    static std::string_view defect_of(const Reducing& run) { return defect_of(run.type); }
    static std::string_view defect_of(const Accumulation& call) { return defect_of(call.target.type); }
    static bool exposes(const Accumulation& call) { return triggers(call) && is_catalogued(defect_of(call)); }

    static bool wants(Hook<Accumulation> /*call*/, MPI_Win /*window*/) { return retypes; }

    static bool concerns(const Accumulation& /*call*/) { return retypes; }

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
    static constexpr std::string_view offset_defect = "offset-compared-unsigned";
    static constexpr std::string_view unsigned_long_defect = "unsigned-long-compared-signed";
    static inline bool retypes = true;
    static inline bool is_corrected[2];  // MPI_UNSIGNED_LONG, and MPI_OFFSET

    static bool compares_with_sign(MPI_Datatype type) {
        const std::int64_t negative = -1;
        std::int64_t greater = 1;
        reduce({&negative, 1, type}, {&greater, 1, type}, MPI_MAX);
        return greater == 1;
    }

    static bool correct(MPI_Datatype type) {
        if (compares_with_sign(type) == (type == known::offset)) {
            return false;
        }
        if (!reduce_like(type, model_for(type))) {
            say_job_stands_aside(
                "compare-by-sign, since this MPI's table of reductions is not the known one");
            return false;
        }
        return is_corrected[type == known::offset] = true;
    }

    static std::string_view defect_of(MPI_Datatype type) {
        return type == known::offset ? offset_defect : unsigned_long_defect;
    }

    template <int place>
    static void watch(std::string_view defect, MPI_Datatype type) {
        if (is_catalogued(defect)) {
            WatchedKernel<CompareBySign, std::int64_t, place>::install(MPI_MAX, type);
            WatchedKernel<CompareBySign, std::int64_t, place + 1>::install(MPI_MIN, type);
        }
    }

    static MPI_Datatype model_for(MPI_Datatype type) {
        return type == MPI_OFFSET ? MPI_INT64_T : type == MPI_UNSIGNED_LONG ? MPI_UINT64_T : nullptr;
    }
};

}  // namespace shim
