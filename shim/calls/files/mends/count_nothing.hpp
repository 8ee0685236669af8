// Gives a count of 0 to the status of a read or write of no data, which ROMIO would leave as it was.
#pragma once

#include "files/calls.hpp"

namespace shim {

struct CountNothing : Mend {
    static constexpr std::string_view name = "count-nothing";

    static bool concerns(const FileTransfer& call) { return call.count == 0 || is_left_unset(call); }

    static bool triggers(const FileTransfer& call) {
        return is_left_unset(call) && call.may_give_a_status() && call.is_valid() && call.bytes() == 0;
    }

    static int act(const FileTransfer& call, Rest<FileTransfer> rest) {
        return carry_out_and_then(call, rest, [](MPI_Status& status) { set_bytes(status, 0); });
    }

private:
    static bool is_left_unset(const FileTransfer& call) {
        return call.file.back_end == BackEnd::romio && (is_open_mpi || call.is_collective());
    }
};

}  // namespace shim
