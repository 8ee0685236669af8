// Under `MPI_THREAD_MULTIPLE`, has MPICH make a window's table of targets before the first `MPI_Win_lock_all`
// lets threads meet in it.
//
// An empty epoch with a shared lock on the rank itself makes the table. That lock is a message, and waits
// while a busy rank holds all the sender's buffers. So it is taken only before a call that waits for every
// rank anyway, which rules out MPI_MODE_NOCHECK and MPI_Win_start. A lock with that assertion would send
// nothing, but would bring about mpich-nocheck-leaks-lock.
#pragma once

#include "core/handle_table.hpp"
#include "mpich/calls.hpp"

namespace shim {

struct MakeTargetTable : Mend {
    static constexpr std::string_view name = "make-target-table";
    // Nothing tells whether two of the job's threads ever use one window.
    static constexpr bool can_observe = false;
    static constexpr bool is_opt_in = true;

    static void note(const Made& made) {
        int level = MPI_THREAD_SINGLE;
        without_table.remove(made.window);
        if (has_ch4_device() && REAL(Query_thread)(&level) == MPI_SUCCESS && level == MPI_THREAD_MULTIPLE) {
            without_table.add(made.window);
        }
    }

    static bool concerns(const LockAll& call) { return (call.assertion & MPI_MODE_NOCHECK) == 0; }

    static bool triggers(const LockAll& call) {
        return concerns(call) && without_table.find(call.window) != nullptr;
    }

    // A call that is out of place gets its error from the empty epoch.
    static int act(const LockAll& call, Rest<LockAll> rest) {
        MPI_Group group = MPI_GROUP_NULL;
        int rank = 0;
        without_table.remove(call.window);
        int code = REAL(Win_get_group)(call.window, &group);
        if (code == MPI_SUCCESS) {
            REAL(Group_rank)(group, &rank);
            REAL(Group_free)(&group);
            code = REAL(Win_lock)(MPI_LOCK_SHARED, rank, 0, call.window);
        }
        code = code == MPI_SUCCESS ? REAL(Win_unlock)(rank, call.window) : code;
        return code == MPI_SUCCESS ? rest(call) : code;
    }

private:
    static inline HandleTable<bool> without_table;
};

}  // namespace shim
