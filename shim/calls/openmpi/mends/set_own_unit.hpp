// Tells osc/rdma a rank's own displacement unit, which it leaves unset for a rank that is alone on its node.
//
// It is one store when the window is made, so no transfer is hooked unless the job counts its calls.
#pragma once

#include "openmpi/abi/own_peer.hpp"
#include "openmpi/window_state.hpp"

namespace shim {

struct SetOwnUnit : KeepsForEachWindow<int /* the rank in the window */> {
    static constexpr std::string_view name = "set-own-unit";
    static constexpr unsigned windows = osc::rdma;
    using KeepsForEachWindow::note;

    static void note(const Made& made) {
        PeerEnd* const peer = made.flavor != MPI_WIN_FLAVOR_DYNAMIC ? own_peer_of(made.window) : nullptr;
        if (peer == nullptr) {
            return;
        }
        const int unit = *attribute_of<int*>(made.window, MPI_WIN_DISP_UNIT);
        if (peer->unit == unit) {
            return;
        }
        if (is_on<SetOwnUnit>()) {
            count(name);
            peer->unit = unit;
        }
        if (int* const rank = switch_of<SetOwnUnit>() != Switch::cures ? states.add(made.window) : nullptr) {
            REAL(Comm_rank)(made.communicator, rank);
            has_states = true;
        }
    }

    template <typename Call, typename = decltype(Call::displacement)>
    static bool wants(Hook<Call> /*call*/, MPI_Win window) {
        return states.find(window) != nullptr;
    }

    template <typename Call, typename = decltype(Call::displacement), typename = decltype(Call::kind)>
    static bool concerns(const Call& /*call*/) {
        return has_states.load(std::memory_order_relaxed);
    }

    template <typename Call, typename = decltype(Call::displacement), typename = decltype(Call::kind)>
    static bool exposes(const Call& call) {
        const int* const rank = states.find(call.window);
        return rank != nullptr && call.rank == *rank && call.displacement != 0;
    }

private:
    static inline std::atomic<bool> has_states{false};
};

}  // namespace shim
