// Gives `MPI_ERR_RMA_SHARED` and a message for a shared window over several jobs, whose memory is not shared.
//
// Where MPI_Win_allocate_shared succeeds over the processes of several jobs, each job has memory of its own,
// and loads and stores never reach the others. Every guarded rank gets an error in place of such a window.
#pragma once

#include "mpich/calls.hpp"

namespace shim {

struct RefuseUnsharedWindow : Mend {
    static constexpr std::string_view name = "refuse-unshared-window";
    static constexpr Certainty certainty = Certainty::seen;
    static constexpr bool is_possible = knows_the_insides;

    static int follow(const Creation& call, Rest<Creation> rest) {
        const int code = rest(call);
        if (code != MPI_SUCCESS || call.flavor != MPI_WIN_FLAVOR_SHARED || !spans_jobs(call.communicator)) {
            return code;
        }
        expose<RefuseUnsharedWindow>(call);
        if (!is_on<RefuseUnsharedWindow>()) {
            return code;
        }
        count(name);
        say_refused(name,
                    "a shared window over several jobs, whose memory is not shared. Try "
                    "RMAGUARD_ENABLE=split-by-job");
        // Freeing the window would wait for a rank that has no guard, and so keeps it.
        *call.window = MPI_WIN_NULL;
        REAL(Comm_call_errhandler)(call.communicator, MPI_ERR_RMA_SHARED);
        return MPI_ERR_RMA_SHARED;
    }
};

}  // namespace shim
