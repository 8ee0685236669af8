// Tells a job whose nonblocking transfer of 2 GiB or more has no gaps, since ROMIO cuts its size to an int.
#pragma once

#include <climits>

#include "core/telling.hpp"
#include "files/calls.hpp"

namespace shim {

struct TellCutRequests : Mend {
    static constexpr std::string_view name = "tell-cut-requests";
    static constexpr bool is_possible = is_open_mpi;

    // In atomic mode ROMIO takes another way.
    static bool concerns(const FileTransfer& call) {
        return call.manner == Manner::nonblocking && call.file.back_end == BackEnd::romio &&
               call.file.view.is_dense() && !call.file.is_atomic;
    }

    static int follow(const FileTransfer& call, Rest<FileTransfer> rest) {
        const int code = rest(call);
        if (code != MPI_SUCCESS || !concerns(call) || call.bytes() <= INT_MAX) {
            return code;
        }
        // Past 4 GiB the int may be positive again, and so much is moved.
        const bool has_moved = current_call.has_written || current_call.first_read != unknown;
        const bool may_be_cut = static_cast<int>(call.bytes()) > 0 && current_call.end_of_file == unknown;
        if ((!has_moved || may_be_cut) && gapless_start_of(call.type) <= 0) {
            tell<TellCutRequests>("romio-request-size-cut-to-int", call.file.name(),
                                  "the data of a request is not all moved",
                                  has_moved ? Certainty::could : Certainty::seen);
        }
        return code;
    }
};

}  // namespace shim
