#pragma once

#include "openmpi/calls.hpp"

namespace shim {

struct RefusedAttachKeepsLock : Watch {
    static constexpr std::string_view name = "refused-attach-keeps-lock";
    static constexpr Certainty certainty = Certainty::seen;
    static constexpr unsigned windows = osc::rdma;

    static int follow(const Attach& call, Rest<Attach> rest) {
        const int code = rest(call);
        if (code != MPI_SUCCESS) {
            expose<RefusedAttachKeepsLock>(call);
        }
        return code;
    }
};

}  // namespace shim
