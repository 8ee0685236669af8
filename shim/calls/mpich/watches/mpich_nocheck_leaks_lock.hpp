#pragma once

#include "core/handle_table.hpp"
#include "mpich/calls.hpp"
#include "mpich/internals.hpp"

namespace shim {

// Counts each lock without MPI_MODE_NOCHECK of a target that has had one with it.
struct MpichNocheckLeaksLock : Watch {
    static constexpr std::string_view name = "mpich-nocheck-leaks-lock";

    static bool is_cured() { return is_set_to("MPIR_CVAR_CH4_RMA_MEM_EFFICIENT", {"1", "true", "yes"}); }

    static void note(const Made& made) { unchecked.remove(made.window); }

    static bool exposes(const Lock& call) {
        const bool is_unchecked = (call.assertion & MPI_MODE_NOCHECK) != 0;
        Targets* targets = unchecked.find(call.window);
        if (targets == nullptr && is_unchecked && has_ch4_device()) {
            targets = unchecked.add(call.window);
        }
        if (targets == nullptr || call.rank < 0) {
            return false;
        }
        std::atomic<bool>& has_had_one = targets->by_rank[call.rank % Targets::most];
        has_had_one = has_had_one || is_unchecked;
        return has_had_one && !is_unchecked;
    }

private:
    struct Targets {
        static constexpr int most = 4096;
        std::atomic<bool> by_rank[most];
    };

    static inline HandleTable<Targets> unchecked;
};

}  // namespace shim
