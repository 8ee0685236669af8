// Runs the progress engine until it has nothing left to do, before a window is freed.
//
// The transport hands a transfer's fragment back some time after the transfer has completed, and osc/rdma
// then looks into its window. So the progress engine runs dry before the window goes. What a peer still holds
// then, it hands back before it enters the barrier of MPI_Win_free.
#pragma once

#include "openmpi/calls.hpp"

namespace shim {

struct DrainBeforeFree : Mend {
    static constexpr std::string_view name = "drain-before-free";
    static constexpr unsigned windows = osc::mapped | osc::rdma;

    // Nothing short of running the engine tells whether a fragment is still out.
    static bool triggers(const Freeing& /*call*/) { return true; }

    static int act(const Freeing& call, Rest<Freeing> rest) {
        constexpr int most_rounds = 100'000;  // Other traffic may never let up.
        for (int round = 0; round < most_rounds && make_progress() > 0; ++round) {
        }
        return rest(call);
    }
};

}  // namespace shim
