// Does the step that `MPI_MODE_NOCHECK` wrongly skips: it resets osc/sm's count at a post, takes osc/pt2pt's
// lock before a long transfer, and drops the assertion from its `MPI_Win_lock_all`.
//
// Under MPI_MODE_NOCHECK each component skips a step that it needs, so that step is done without the
// assertion. osc/sm's post does not reset its count of completions: an exposure to nobody goes before it. In
// osc/pt2pt a long transfer waits for a lock that was never asked for: the lock is really taken before the
// first such. And its MPI_Win_lock_all takes each target's lock all the same, but never gives it back.
#pragma once

#include <utility>

#include "core/array.hpp"
#include "openmpi/window_state.hpp"

namespace shim {

struct UncheckedLocks {
    int own_rank = 0;
    int size = 0;
    Array<int> types;  // by rank, and 0 where there is none; null until the first
};

// osc/pt2pt serves no job with threads.
struct DropNocheck : KeepsForEachWindow<UncheckedLocks> {
    static constexpr std::string_view name = "drop-nocheck";
    static constexpr unsigned windows = osc::sm | osc::lone | osc::pt2pt;
    using KeepsForEachWindow::note;

    static bool wants(Hook<Post> /*call*/, MPI_Win window) { return states.find(window) == nullptr; }
    static bool concerns(const Post& call) { return is_unchecked(call.assertion); }
    static bool triggers(const Post& call) { return concerns(call) && call.kind != osc::pt2pt; }

    // The assertion promises that no origin has started, so no completion can be lost.
    static int act(const Post& call, Rest<Post> rest) {
        if (rest({call.kind, MPI_GROUP_EMPTY, 0, call.window}) == MPI_SUCCESS) {
            library_for(call.kind).wait(call.window);
        }
        return rest(call);
    }

    static void note(const Made& made) {
        if (UncheckedLocks* locks = made.kind == osc::pt2pt ? states.add(made.window) : nullptr) {
            REAL(Comm_rank)(made.communicator, &locks->own_rank);
            REAL(Comm_size)(made.communicator, &locks->size);
        }
    }

    // A put is hooked only once its window has had such a lock.
    template <typename Call>
    static bool wants(Hook<Call> /*call*/, MPI_Win window) {
        const UncheckedLocks* locks = states.find(window);
        return locks != nullptr && (!sends<Call> || locks->types);
    }

    static int follow(const Lock& call, Rest<Lock> rest) {
        const int code = rest(call);
        UncheckedLocks* locks =
            code == MPI_SUCCESS && is_unchecked(call.assertion) ? states.find(call.window) : nullptr;
        if (locks != nullptr && !locks->types) {
            locks->types = array_of<int>(locks->size);
            hook_window(call.kind, call.window);
        }
        if (locks != nullptr && locks->types && call.rank != locks->own_rank) {
            locks->types[call.rank] = call.type;
        }
        return code;
    }

    static int follow(const Unlock& call, Rest<Unlock> rest) {
        if (int* type = unchecked_lock(call.window, call.rank)) {
            *type = 0;
        }
        return rest(call);
    }

    template <typename Call>
    static constexpr bool sends =
        std::is_same_v<Call, Put> || std::is_same_v<Call, RequestPut> || std::is_same_v<Call, Accumulation>;

    template <typename Call, typename = std::enable_if_t<sends<Call>>>
    static bool concerns(const Call& call) {
        return call.kind == osc::pt2pt;
    }

    template <typename Call, typename = std::enable_if_t<sends<Call>>>
    static bool triggers(const Call& call) {
        return concerns(call) && unchecked_lock(call.window, call.rank) != nullptr &&
               is_long_for_pt2pt(call.target);
    }

    // Nobody else may hold or want a lock that conflicts, so nothing can come between the two epochs.
    template <typename Call, typename = std::enable_if_t<sends<Call>>>
    static int act(const Call& call, Rest<Call> rest) {
        const int type = std::exchange(*unchecked_lock(call.window, call.rank), 0);
        int code = library_for(call.kind).unlock(call.rank, call.window);
        code = code == MPI_SUCCESS ? library_for(call.kind).lock(type, call.rank, 0, call.window) : code;
        return code == MPI_SUCCESS ? rest(call) : code;
    }

    static bool triggers(const LockAll& call) {
        return call.kind == osc::pt2pt && is_unchecked(call.assertion);
    }

    static int act(const LockAll& call, Rest<LockAll> rest) {
        return rest({call.kind, call.assertion & ~MPI_MODE_NOCHECK, call.window});
    }

    template <typename Call>
    static std::string_view defect_of(const Call& call) {
        return call.kind == osc::pt2pt ? "pt2pt-nocheck-lock-hangs" : "sm-nocheck-wait-early";
    }

private:
    static bool is_unchecked(int assertion) { return (assertion & MPI_MODE_NOCHECK) != 0; }

    static int* unchecked_lock(MPI_Win window, int rank) {
        const UncheckedLocks* locks = states.find(window);
        const bool is_known = locks != nullptr && locks->types && 0 <= rank && rank < locks->size;
        return is_known && locks->types[rank] != 0 ? &locks->types[rank] : nullptr;
    }
};

}  // namespace shim
