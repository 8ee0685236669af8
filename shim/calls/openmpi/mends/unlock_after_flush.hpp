// unlock-after-flush, for pt2pt-overlapping-locks-hang.
//
// osc/pt2pt's unlock waits for all of the window's transfers, yet sends only those to its own target. With
// other locks held, a local flush sends the rest first. It waits for nothing that the unlock would not.
#pragma once

#include "openmpi/window_state.hpp"

namespace shim {

// The component serves no job with threads.
struct HeldLocks {
    int own_rank;
    int count;
};

struct UnlockAfterFlush : KeepsForEachWindow<HeldLocks> {
    static constexpr std::string_view name = "unlock-after-flush";
    static constexpr Releases releases{0, version(5, 0)};
    static constexpr unsigned windows = osc::pt2pt;
    using KeepsForEachWindow::note;

    static void note(const Made& made) {
        if (HeldLocks* locks = states.add(made.window)) {
            REAL(Comm_rank)(made.communicator, &locks->own_rank);
        }
    }

    static int follow(const Lock& call, Rest<Lock> rest) {
        const int code = rest(call);
        if (HeldLocks* locks = code == MPI_SUCCESS ? states.find(call.window) : nullptr) {
            ++locks->count;
        }
        return code;
    }

    // An unlock of the rank's own part waits for nothing.
    static bool triggers(const Unlock& call) {
        const HeldLocks* locks = states.find(call.window);
        return locks != nullptr && locks->count > 1 && call.rank != locks->own_rank;
    }

    static int act(const Unlock& call, Rest<Unlock> rest) {
        library_for(call.kind).flush_local_all(call.window);
        return follow(call, rest);
    }

    static int follow(const Unlock& call, Rest<Unlock> rest) {
        const int code = rest(call);
        if (HeldLocks* locks = code == MPI_SUCCESS ? states.find(call.window) : nullptr) {
            --locks->count;
        }
        return code;
    }
};

}  // namespace shim
