// At a flush of all targets, flushes each that `MPI_Win_lock` holds.
//
// In a window of up to 256 ranks, osc/rdma keeps the locks of MPI_Win_lock in an array that its flush of all
// targets does not look at. This remembers those targets, and flushes each. It is not needed where every rank
// maps every part, since nothing is ever in flight there.
#pragma once

#include <algorithm>

#include "openmpi/window_state.hpp"

namespace shim {

struct SingleLocks {
    static constexpr int most_ranks = 256;
    // For each rank: 1 while it is locked, and 2 more for each thread that is flushing it.
    std::atomic<std::uint16_t> ranks[most_ranks];
    std::atomic<int> end;  // behind the highest that has been locked
};

struct FlushEachLock : KeepsForEachWindow<SingleLocks> {
    static constexpr std::string_view name = "flush-each-lock";
    static constexpr unsigned windows = osc::rdma;
    using KeepsForEachWindow::note;

    static void note(const Made& made) { states.add(made.window); }

    static int follow(const Lock& call, Rest<Lock> rest) {
        const int code = rest(call);
        if (SingleLocks* locks = code == MPI_SUCCESS ? locks_with(call.window, call.rank) : nullptr) {
            locks->ranks[call.rank].store(locked, std::memory_order_release);
            if (locks->end.load(std::memory_order_relaxed) <= call.rank) {
                extend(*locks, call);
            }
        }
        return code;
    }

    // The library frees the lock, so another thread's flush of it must end first. That waits for the same
    // transfers as this call does.
    static int follow(const Unlock& call, Rest<Unlock> rest) {
        if (SingleLocks* locks = locks_with(call.window, call.rank); locks != nullptr && known::has_threads) {
            for (locks->ranks[call.rank] &= ~locked; locks->ranks[call.rank] != 0;) {
                make_progress();
            }
        } else if (locks != nullptr) {
            locks->ranks[call.rank].store(0, std::memory_order_relaxed);
        }
        return rest(call);
    }

    // A flush is hooked only once its window has had such a lock.
    template <typename Call, IfAnyOf<Call, FlushAll, FlushLocalAll> = true>
    static bool wants(Hook<Call> /*call*/, MPI_Win window) {
        const SingleLocks* locks = states.find(window);
        return locks != nullptr && locks->end > 0;
    }

    template <typename Call, IfAnyOf<Call, FlushAll, FlushLocalAll> = true>
    static bool triggers(const Call& call) {
        const SingleLocks& locks = *states.find(call.window);
        return std::any_of(locks.ranks, locks.ranks + locks.end, [](const auto& rank) { return rank != 0; });
    }

    template <typename Call, IfAnyOf<Call, FlushAll, FlushLocalAll> = true>
    static int act(const Call& call, Rest<Call> rest) {
        SingleLocks& locks = *states.find(call.window);
        int code = MPI_SUCCESS;
        for (int rank = 0; rank < locks.end && code == MPI_SUCCESS; ++rank) {
            std::atomic<std::uint16_t>& state = locks.ranks[rank];
            std::uint16_t seen = state;
            while ((seen & locked) != 0 && !state.compare_exchange_weak(seen, seen + flushing)) {
            }
            if ((seen & locked) != 0) {
                code = library_for(call.kind).flush(rank, call.window);
                state -= flushing;
            }
        }
        return code == MPI_SUCCESS ? rest(call) : code;
    }

private:
    static constexpr std::uint16_t locked = 1;
    static constexpr std::uint16_t flushing = 2;

    static SingleLocks* locks_with(MPI_Win window, int rank) {
        return static_cast<unsigned>(rank) < SingleLocks::most_ranks ? states.find(window) : nullptr;
    }

    __attribute__((noinline)) static void extend(SingleLocks& locks, const Lock& call) {
        for (int end = locks.end; end <= call.rank && !locks.end.compare_exchange_weak(end, call.rank + 1);) {
        }
        hook_window(call.kind, call.window);
    }
};

}  // namespace shim
