// Runs the progress engine now and then in a compare-and-swap, or in a read with `MPI_NO_OP`.
//
// A loop that waits for a flag reads it with MPI_NO_OP or a compare-and-swap, and flushes. In osc/sm and
// osc/ucx neither runs the progress engine, so now and then the read does. The flush itself stays untouched.
#pragma once

#include "openmpi/calls.hpp"
#include "openmpi/pacing.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

struct PollWithProgress : Mend {
    static constexpr std::string_view name = "poll-with-progress";
    // osc/rdma's flush does run it, except on a fabric that has a flush of its own.
    static constexpr unsigned windows = osc::sm | osc::lone | osc::ucx | osc::rdma;

    static bool concerns(const Accumulation& call) {
        return PacedProgress::count_poll(call.op == known::no_op);
    }
    static bool concerns(const Swap& /*call*/) { return PacedProgress::count_poll(); }

    template <typename Call, IfAnyOf<Call, Accumulation, Swap> = true>
    static bool triggers(const Call& /*call*/) {
        return PacedProgress::is_due();
    }

    template <typename Call, IfAnyOf<Call, Accumulation, Swap> = true>
    static int act(const Call& call, Rest<Call> rest) {
        PacedProgress::run();
        return rest(call);
    }

    // A program waits where it polls one place many times in a row.
    template <typename Call, IfAnyOf<Call, Accumulation, Swap> = true>
    static bool exposes(const Call& call) {
        constexpr int many = 100;
        static PER_THREAD struct {
            MPI_Win window;
            int rank;
            MPI_Aint displacement;
            int times;
        } last;
        if (!PacedProgress::is_due()) {
            return false;
        }
        if (!is_on<PollWithProgress>()) {
            PacedProgress::pass();
        }
        const bool is_same =
            last.window == call.window && last.rank == call.rank && last.displacement == call.displacement;
        last = {call.window, call.rank, call.displacement, is_same ? std::min(last.times + 1, many) : 1};
        return last.times == many;
    }
};

}  // namespace shim
