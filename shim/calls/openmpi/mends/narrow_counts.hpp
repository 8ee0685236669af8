// Gives the library a one-sided call whose count is over 2147483647 as one element of a derived type, or in
// several parts.
//
// The library hands counts on as int, but the sizes of types whole. A reduction also counts each contiguous
// run in an int, so an accumulate of one such run goes in parts. MPI promises atomicity only for each
// element.
#pragma once

#include <algorithm>
#include <climits>

#include "openmpi/calls.hpp"
#include "openmpi/other_calls.hpp"
#include "openmpi/stand_in_type.hpp"

namespace shim {

struct NarrowCounts : Mend {
    static constexpr std::string_view name = "narrow-counts";
    static constexpr std::string_view relies_on = "plain-bounds";
    static constexpr bool is_possible = MPI_VERSION >= 4;  // as large counts

    static bool concerns(const LargeTransfer& call) {
        return is_too_many(call.local) | is_too_many(call.target);
    }

    // Anything invalid goes to the library as it is, which has its own answers to it.
    static bool triggers(const LargeTransfer& call) {
        return concerns(call) && has_learnt_the_insides() && is_valid(call.local) && is_valid(call.target);
    }

    static int act(const LargeTransfer& call, Rest<LargeTransfer> rest) {
        LargeTransfer narrow = call;
        StandInType local;
        StandInType target;
        narrow_down(narrow.local, local);
        narrow_down(narrow.target, target);
        return rest(narrow);
    }

    static bool concerns(const Accumulation& call) { return call.target.bytes() > INT_MAX; }

    static bool triggers(const Accumulation& call) {
        return concerns(call) && call.moves_data() &&
               (is_too_many(call.target) || (call.reads_origin() && is_too_many(call.origin)) ||
                (call.fetches() && is_too_many(call.result)) || length_of_only_run(call) > INT_MAX);
    }

    static int act(const Accumulation& call, Rest<Accumulation> rest) {
        if (const std::size_t length = length_of_only_run(call); length != 0) {
            return in_parts(call, length, rest);
        }
        Accumulation narrow = call;
        StandInType origin;
        StandInType result;
        StandInType target;
        if (call.reads_origin()) {
            narrow_down(narrow.origin, origin);
        }
        narrow_down(narrow.result, result);
        narrow_down(narrow.target, target);
        return rest(narrow);
    }

private:
    static bool is_too_many(const Side& side) {
        const MPI_Count count = side.count;
        return count > INT_MAX;
    }

    static bool is_valid(const Side& side) {
        return static_cast<MPI_Count>(side.count) >= 0 && side.type != nullptr &&
               side.type != MPI_DATATYPE_NULL && facts_of(side.type).is_committed();
    }

    static void narrow_down(Side& side, StandInType& stand_in) {
        if (is_too_many(side)) {
            stand_in.gather(side, 0);
        }
    }

    // In elements, or 0 unless every side is one run.
    static std::size_t length_of_only_run(const Accumulation& call) {
        MPI_Datatype element = element_of(call.target.type);
        const bool is_one_run = element != nullptr && call.target.is_contiguous() &&
                                (!call.reads_origin() || call.origin.is_contiguous()) &&
                                (!call.fetches() || call.result.is_contiguous());
        return is_one_run && facts_of(element).is_contiguous(2) ? call.target.bytes() / facts_of(element).size
                                                                : 0;
    }

    // The target's unit is not known here, so a type carries each part's offset. The components finish one
    // accumulate before they start the next, so the last one's request stands for all.
    static int in_parts(const Accumulation& call, std::size_t length, Rest<Accumulation> rest) {
        constexpr std::size_t longest = 1U << 30U;
        MPI_Datatype element = element_of(call.target.type);
        int code = MPI_SUCCESS;
        for (std::size_t done = 0; done < length && code == MPI_SUCCESS; done += longest) {
            const auto count = static_cast<Count>(std::min(length - done, longest));
            const auto start_in = [&](const Side& side) {
                return facts_of(side.type).true_lower_bound +
                       static_cast<MPI_Aint>(done * facts_of(element).size);
            };
            const auto part_of = [&](const Side& side) {
                return Side(reinterpret_cast<void*>(reinterpret_cast<Word>(side.buffer) + start_in(side)),
                            count, element);
            };
            Accumulation part = call;
            part.origin = call.reads_origin() ? part_of(call.origin) : Side(nullptr, 0, element);
            part.result = call.fetches() ? part_of(call.result) : call.result;
            part.target = {nullptr, count, element};
            part.request = done + longest >= length ? call.request : nullptr;
            StandInType offset;
            offset.gather(part.target, start_in(call.target));
            code = rest(part);
        }
        return code;
    }
};

}  // namespace shim
