// Tells a job whose one-sided call has a count over 2147483647, since MPICH 4.0 cuts that to an int.
#pragma once

#include <climits>

#include "core/datatypes.hpp"
#include "core/telling.hpp"
#include "mpich/calls.hpp"

namespace shim {

struct TellCutCounts : Mend {
    static constexpr std::string_view name = "tell-cut-counts";
    static constexpr bool is_possible = CUTS_LARGE_COUNTS;  // as its hooks

    template <bool puts>
    static bool concerns(const LargeTransfer<puts>& call) {
        return (call.count > INT_MAX) | (call.target_count > INT_MAX);
    }

    template <bool puts>
    static bool concerns(const WithRequest<puts>& call) {
        return call.is_large && ((call.count > INT_MAX) | (call.target_count > INT_MAX));
    }

    static bool concerns(const Accumulate& call) {
        return call.is_large && ((call.origin_count > INT_MAX) | (call.target_count > INT_MAX));
    }

    static bool concerns(const Fetch& call) {
        return call.is_large && (((call.origin_count > INT_MAX) & (call.op != MPI_NO_OP)) |
                                 (call.result_count > INT_MAX) | (call.target_count > INT_MAX));
    }

    // The call may crash, so the line comes first.
    template <typename Call>
    static auto follow(const Call& call, Rest<Call> rest) -> decltype(concerns(call), int{}) {
        if (concerns(call) && call.rank != MPI_PROC_NULL && is_a_type(call.target_type) &&
            call.target_count > 0 && size_of(call.target_type) > 0) {
            tell<TellCutCounts>("mpich-large-count-cut-to-int", call.window,
                                "the call moves only a part of its data, fails or crashes");
        }
        return rest(call);
    }
};

}  // namespace shim
