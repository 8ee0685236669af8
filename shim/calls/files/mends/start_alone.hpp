// Carries out a nonblocking collective read or write as an independent one under Open MPI's ROMIO, which has
// no such call.
#pragma once

#include "files/calls.hpp"

namespace shim {

struct StartAlone : Mend {
    static constexpr std::string_view name = "start-alone";
    static constexpr std::string_view relies_on = "tell-external32 tell-cut-requests";
    static constexpr bool is_possible = is_open_mpi;

    static bool concerns(const FileTransfer& call) { return call.manner == Manner::nonblocking_collective; }

    static bool triggers(const FileTransfer& call) {
        return concerns(call) && call.file.back_end == BackEnd::romio;
    }

    static int act(const FileTransfer& call, Rest<FileTransfer> rest) {
        FileTransfer alone = call;
        alone.manner = Manner::nonblocking;
        return rest(alone);
    }
};

}  // namespace shim
