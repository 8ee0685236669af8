// Tells a job that makes a nonblocking collective write in atomic mode, where MPICH mixes overlapping data.
//
// No rank knows whether the writes overlap, and alone each would lock and sieve its whole range.
#pragma once

#include "core/telling.hpp"
#include "files/calls.hpp"

namespace shim {

struct TellMixedRequests : Mend {
    static constexpr std::string_view name = "tell-mixed-requests";
    static constexpr bool is_possible = !is_open_mpi;

    static bool concerns(const FileTransfer& call) { return call.manner == Manner::nonblocking_collective; }

    static int follow(const FileTransfer& call, Rest<FileTransfer> rest) {
        if (concerns(call) && call.writes && call.file.is_atomic && call.file.ranks > 1) {
            tell<TellMixedRequests>(
                "mpich-request-mixes-atomic-writes", call.file.name(),
                "where the ranks of a nonblocking collective write overlap, their data may be mixed");
        }
        return rest(call);
    }
};

}  // namespace shim
