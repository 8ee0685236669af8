// Removes the hint `no_locks` before the library sees it.
//
// no_locks is only a hint. It goes for every window, since the component is chosen after it is read.
#pragma once

#include "openmpi/other_calls.hpp"

namespace shim {

struct DropNoLocks : Mend {
    static constexpr std::string_view name = "drop-no-locks";

    template <typename Call, typename = decltype(Call::info)>
    static bool triggers(const Call& call) {
        int length = 0;
        int found = 0;
        return call.info != nullptr && call.info != MPI_INFO_NULL &&
               REAL(Info_get_valuelen)(call.info, "no_locks", &length, &found) == MPI_SUCCESS && found != 0;
    }

    template <typename Call, typename = decltype(Call::info)>
    static int act(const Call& call, Rest<Call> rest) {
        Call without = call;
        if (REAL(Info_dup)(call.info, &without.info) != MPI_SUCCESS) {
            return rest(call);
        }
        REAL(Info_delete)(without.info, "no_locks");
        const int code = rest(without);
        REAL(Info_free)(&without.info);
        return code;
    }
};

}  // namespace shim
