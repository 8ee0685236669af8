// Removes the hint `alloc_shared_noncontig`, so that `MPI_Win_shared_query` gives each part's exact size.
//
// With the hint, osc/sm pads each part to whole pages and keeps only the padded size. A library may ignore
// the hint. Without it the parts of two ranks can share a page, which can slow a job that gave it for that
// reason.
#pragma once

#include <unistd.h>

#include "openmpi/window_state.hpp"

namespace shim {

struct PaddedParts {};

struct DropNoncontig : KeepsForEachWindow<PaddedParts> {
    static constexpr std::string_view name = "drop-noncontig";
    static constexpr unsigned windows = osc::sm;
    static constexpr Reach reach = Reach::collective;
    static constexpr bool is_opt_in = true;

    static bool triggers(const Creation& call) {
        return has_hint(call) && all_are_guarded(call.communicator);
    }
    static bool exposes(const Creation& /*call*/) { return false; }

    static int act(const Creation& call, Rest<Creation> rest) {
        Creation without = call;
        if (REAL(Info_dup)(call.info, &without.info) != MPI_SUCCESS) {
            return rest(call);
        }
        REAL(Info_delete)(without.info, hint);
        const int code = rest(without);
        REAL(Info_free)(&without.info);
        return remember(call, code);
    }

    static int follow(const Creation& call, Rest<Creation> rest) { return remember(call, rest(call)); }

    // A rank knows only its own size, so it counts the queries of a window in which that is padded.
    static bool wants(Hook<SharedQuery> /*call*/, MPI_Win window) { return states.find(window) != nullptr; }
    static bool exposes(const SharedQuery& /*call*/) { return true; }

private:
    static constexpr const char* hint = "alloc_shared_noncontig";

    static bool has_hint(const Creation& call) {
        char value[8] = {};
        int found = 0;
        return call.flavor == MPI_WIN_FLAVOR_SHARED && call.communicator != nullptr &&
               call.communicator != MPI_COMM_NULL && call.info != nullptr && call.info != MPI_INFO_NULL &&
               REAL(Info_get)(call.info, hint, sizeof value - 1, value, &found) == MPI_SUCCESS &&
               std::string_view(value) == "true";
    }

    static int remember(const Creation& call, int code) {
        if (code == MPI_SUCCESS && is_counting() && call.size % getpagesize() != 0 && has_hint(call)) {
            states.add(*call.window);
        }
        return code;
    }
};

}  // namespace shim
