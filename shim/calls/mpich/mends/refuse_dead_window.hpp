// Gives `MPI_ERR_OTHER` and a message in place of a dynamic window that MPICH has failed to make.
//
// With no communicator left, MPI_Win_create_dynamic returns MPI_SUCCESS and half a window. Every rank fails
// to get the communicator, so each knows without a message. The calls that allocate crash before they return.
#pragma once

#include "mpich/abi/internals.hpp"
#include "mpich/calls.hpp"

namespace shim {

struct RefuseDeadWindow : Mend {
    static constexpr std::string_view name = "refuse-dead-window";
    static constexpr Certainty certainty = Certainty::seen;
    static constexpr bool is_possible = knows_the_insides;

    static int follow(const Creation& call, Rest<Creation> rest) {
        const int code = rest(call);
        if (code != MPI_SUCCESS || call.flavor != MPI_WIN_FLAVOR_DYNAMIC || !has_ch4_device() ||
            !lacks_a_communicator(*call.window)) {
            return code;
        }
        expose<RefuseDeadWindow>(call);
        if (!is_on<RefuseDeadWindow>()) {
            return code;
        }
        count(name);
        say_refused(name,
                    "a dynamic window for which no communicator is left. Free some that you no longer use");
        *call.window = MPI_WIN_NULL;
        REAL(Comm_call_errhandler)(call.communicator, MPI_ERR_OTHER);
        return MPI_ERR_OTHER;
    }
};

}  // namespace shim
