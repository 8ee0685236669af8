// Once a window of osc/ucx has had an exclusive lock, completes the fetches to a target before an accumulate
// to it.
//
// osc/ucx orders its atomics against its gets and puts by a lock of its own, which it skips under an
// exclusive lock. On a window that has had one, an accumulate that is done with gets and puts first completes
// the fetches and swaps to its target. It waits for that target anyway, and the fetches themselves still do
// not.
#pragma once

#include "openmpi/open_targets.hpp"
#include "openmpi/window_state.hpp"

namespace shim {

struct FinishFetches : KeepsForEachWindow<OpenTargets> {
    static constexpr std::string_view name = "finish-fetches";
    static constexpr unsigned windows = osc::ucx;

    // Threads may lock different targets at once, and a second state would only hide the first.
    static bool concerns(const Lock& call) { return call.type == MPI_LOCK_EXCLUSIVE; }

    static int follow(const Lock& call, Rest<Lock> rest) {
        if (concerns(call) && states.find(call.window) == nullptr) {
            states.add(call.window);
        }
        return rest(call);
    }

    // The unlock has completed them.
    static int follow(const Unlock& call, Rest<Unlock> rest) {
        forget(call.window, call.rank);
        return rest(call);
    }

    template <typename Call, IfAnyOf<Call, Accumulation, Swap> = true>
    static bool concerns(const Call& call) {
        return states.find(call.window) != nullptr;
    }

    template <typename Call, IfAnyOf<Call, Accumulation, Swap> = true>
    static bool triggers(const Call& call) {
        const OpenTargets* fetches = is_atomic(call) ? nullptr : states.find(call.window);
        return fetches != nullptr && fetches->may_have(call.rank);
    }

    // In an active epoch the flush is turned down, and is not needed.
    template <typename Call, IfAnyOf<Call, Accumulation, Swap> = true>
    static int act(const Call& call, Rest<Call> rest) {
        forget(call.window, call.rank);
        library_for(call.kind).flush_local(call.rank, call.window);
        return rest(call);
    }

    template <typename Call, IfAnyOf<Call, Accumulation, Swap> = true>
    static int follow(const Call& call, Rest<Call> rest) {
        const int code = rest(call);
        if (OpenTargets* fetches = is_atomic(call) ? states.find(call.window) : nullptr) {
            fetches->add(call.rank);
        }
        return code;
    }

    // A flush has completed them too. Only a job that counts its calls pays for knowing that.
    template <typename Call, IfAnyOf<Call, Flush, FlushLocal, FlushAll, FlushLocalAll> = true>
    static bool wants(Hook<Call> /*call*/, MPI_Win /*window*/) {
        return is_counting();
    }

    template <typename Call, IfAnyOf<Call, Flush, FlushLocal> = true>
    static int follow(const Call& call, Rest<Call> rest) {
        forget(call.window, call.rank);
        return rest(call);
    }

    template <typename Call, IfAnyOf<Call, FlushAll, FlushLocalAll> = true>
    static int follow(const Call& call, Rest<Call> rest) {
        if (OpenTargets* fetches = states.find(call.window)) {
            fetches->clear();
        }
        return rest(call);
    }

private:
    static bool fits_an_atomic(MPI_Datatype type) {
        return facts_of(type).size == 4 || facts_of(type).size == 8;
    }
    static bool is_atomic(const Swap& call) { return fits_an_atomic(call.type); }

    static bool is_atomic(const Accumulation& call) {
        return call.is_fetch_and_op && fits_an_atomic(call.target.type) &&
               (call.op == known::sum ? facts_of(call.target.type).is_integer()
                                      : call.op == known::replace || call.op == known::no_op);
    }

    static void forget(MPI_Win window, int rank) {
        if (OpenTargets* fetches = states.find(window)) {
            fetches->remove(rank);
        }
    }
};

}  // namespace shim
