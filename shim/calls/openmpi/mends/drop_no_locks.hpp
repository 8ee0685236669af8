// Turns the hint `no_locks` to `false` before the library sees it.
//
// no_locks is only a hint. It goes for every new window, since the component is chosen after it is read. The
// key itself stays: MPI_Win_set_info answers it with a barrier, which a rank without the guard would enter.
#pragma once

#include "openmpi/other_calls.hpp"
#include "openmpi/window_state.hpp"

namespace shim {

struct ServedByUcx {};

struct DropNoLocks : KeepsForEachWindow<ServedByUcx> {
    static constexpr std::string_view name = "drop-no-locks";
    static constexpr unsigned windows = osc::ucx;
    using KeepsForEachWindow::note;

    static void note(const Made& made) { states.add(made.window); }

    static bool triggers(const Creation& call) { return has_hint(call.info); }
    static bool triggers(const SettingInfo& call) {
        return states.find(call.window) != nullptr && has_hint(call.info);
    }

    template <typename Call, IfAnyOf<Call, Creation, SettingInfo> = true>
    static int act(const Call& call, Rest<Call> rest) {
        Call without = call;
        if (REAL(Info_dup)(call.info, &without.info) != MPI_SUCCESS) {
            return rest(call);
        }
        REAL(Info_set)(without.info, "no_locks", "false");
        const int code = rest(without);
        REAL(Info_free)(&without.info);
        return code;
    }

private:
    static bool has_hint(MPI_Info info) {
        char value[8] = {};
        int found = 0;
        return info != nullptr && info != MPI_INFO_NULL &&
               REAL(Info_get)(info, "no_locks", sizeof value - 1, value, &found) == MPI_SUCCESS &&
               found != 0 && std::string_view(value) != "false";
    }
};

}  // namespace shim
