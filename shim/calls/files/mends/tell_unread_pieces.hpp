// Tells a job whose read ompio has given up without an error, since one piece did not fit into its sieve.
//
// To see that coming, the guard would have to take apart the types of every long read.
#pragma once

#include "core/telling.hpp"
#include "files/calls.hpp"

namespace shim {

struct TellUnreadPieces : Mend {
    static constexpr std::string_view name = "tell-unread-pieces";
    static constexpr Certainty certainty = Certainty::seen;
    static constexpr bool is_possible = is_open_mpi;

    static bool concerns(const FileTransfer& call) {
        return !call.writes && call.is_blocking() && call.file.back_end == BackEnd::ompio;
    }

    // The count is short, although no read has failed or has met the end of the file.
    static int follow(const FileTransfer& call, Rest<FileTransfer> rest) {
        constexpr MPI_Count sieve = 64 << 20;
        if (!concerns(call) || !call.is_valid() || !call.file.view.is_known() || call.bytes() <= sieve) {
            return rest(call);
        }
        MPI_Status own{};
        FileTransfer counted = call;
        counted.status = call.status != nullptr ? call.status : &own;
        const int code = rest(counted);
        if (code == MPI_SUCCESS && !current_call.is_eventful && !current_call.gathers() &&
            bytes_in(*counted.status) < call.bytes()) {
            tell<TellUnreadPieces>("ompio-sieve-meets-long-piece", call.file.name(),
                                   "a read has left out its data from a piece of over 64 MiB on");
        }
        return code;
    }
};

}  // namespace shim
