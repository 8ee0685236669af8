// Drops `MPI_MODE_NOCHECK` from `MPI_Win_lock`, so that the library never notes it for that target.
//
// The library does not clear that note, and no call reaches it. But a lock that is really taken waits for its
// target, where one with the assertion returns at once.
#pragma once

#include "mpich/calls.hpp"

namespace shim {

struct TakeEveryLock : Mend {
    static constexpr std::string_view name = "take-every-lock";
    static constexpr bool can_observe = false;
    static constexpr bool is_opt_in = true;

    static bool concerns(const Lock& call) { return (call.assertion & MPI_MODE_NOCHECK) != 0; }
    static bool triggers(const Lock& call) { return concerns(call) && has_ch4_device(); }

    static int act(const Lock& call, Rest<Lock> rest) {
        return rest({call.type, call.rank, call.assertion & ~MPI_MODE_NOCHECK, call.window});
    }
};

}  // namespace shim
