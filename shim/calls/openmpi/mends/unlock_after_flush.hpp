// Flushes locally before an unlock while another locked target owes an answer.
//
// osc/pt2pt's unlock waits for every answer that the window expects, yet sends only the requests to its own
// target. Where another locked target owes one, a local flush sends the rest first. A short put expects none,
// and stays in its buffer: sending it would make the unlock wait for that target too.
#pragma once

#include "openmpi/open_targets.hpp"
#include "openmpi/window_state.hpp"

namespace shim {

// The component serves no job with threads.
struct HeldLocks {
    int own_rank = 0;
    int count = 0;
    OpenTargets owing;
};

struct UnlockAfterFlush : KeepsForEachWindow<HeldLocks> {
    static constexpr std::string_view name = "unlock-after-flush";
    static constexpr bool is_possible = release < version(5, 0);  // as osc/pt2pt
    static constexpr unsigned windows = osc::pt2pt;
    using KeepsForEachWindow::note;

    static void note(const Made& made) {
        if (HeldLocks* locks = states.add(made.window)) {
            REAL(Comm_rank)(made.communicator, &locks->own_rank);
        }
    }

    // Transfers and flushes are hooked only once their window has had a lock of one target.
    template <typename Call>
    static bool wants(Hook<Call> /*call*/, MPI_Win window) {
        const HeldLocks* locks = states.find(window);
        return locks != nullptr && (std::is_same_v<Call, Lock> || locks->count > 0);
    }

    static int follow(const Lock& call, Rest<Lock> rest) {
        const int code = rest(call);
        if (HeldLocks* locks = code == MPI_SUCCESS ? states.find(call.window) : nullptr;
            locks != nullptr && ++locks->count == 1) {
            locks->owing.clear();
            if (end_of(call.window)->module->get == library_for(call.kind).get) {
                hook_window(call.kind, call.window);
            }
        }
        return code;
    }

    template <typename Call, typename = decltype(Call::displacement), typename = decltype(Call::window)>
    static int follow(const Call& call, Rest<Call> rest) {
        HeldLocks* locks = states.find(call.window);
        if (locks != nullptr && locks->count > 0 && call.rank != locks->own_rank && expects_an_answer(call)) {
            locks->owing.add(call.rank);
        }
        return rest(call);
    }

    template <typename Call, IfAnyOf<Call, Flush, FlushLocal> = true>
    static int follow(const Call& call, Rest<Call> rest) {
        states.find(call.window)->owing.remove(call.rank);
        return rest(call);
    }

    template <typename Call, IfAnyOf<Call, FlushAll, FlushLocalAll> = true>
    static int follow(const Call& call, Rest<Call> rest) {
        states.find(call.window)->owing.clear();
        return rest(call);
    }

    // An unlock of the rank's own part waits for nothing.
    static bool triggers(const Unlock& call) {
        const HeldLocks* locks = states.find(call.window);
        return locks != nullptr && locks->count > 1 && call.rank != locks->own_rank &&
               locks->owing.has_other_than(call.rank);
    }

    static int act(const Unlock& call, Rest<Unlock> rest) {
        library_for(call.kind).flush_local_all(call.window);
        states.find(call.window)->owing.clear();
        return follow(call, rest);
    }

    static int follow(const Unlock& call, Rest<Unlock> rest) {
        const int code = rest(call);
        if (HeldLocks* locks = code == MPI_SUCCESS ? states.find(call.window) : nullptr) {
            --locks->count;
            locks->owing.remove(call.rank);
        }
        return code;
    }

private:
    static bool expects_an_answer(const Swap& /*call*/) { return true; }
    static bool expects_an_answer(const Accumulation& call) {
        return call.fetches() || is_long_for_pt2pt(call.target);
    }

    template <Direction direction, bool gives_request>
    static bool expects_an_answer(const Transfer<direction, gives_request>& call) {
        return direction == Direction::get || is_long_for_pt2pt(call.target);
    }
};

}  // namespace shim
