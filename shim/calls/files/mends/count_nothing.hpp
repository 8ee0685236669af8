// Gives a count of 0 to the status of a read or write of no data, which ROMIO would leave as it was.
#pragma once

#include "files/calls.hpp"

namespace shim {

struct CountNothing : Mend {
    static constexpr std::string_view name = "count-nothing";

    static bool concerns(const FileTransfer& call) {
        return call.file.back_end == BackEnd::romio &&
               (is_in_every_call || (call.is_collective() && call.count > 0));
    }

    static bool triggers(const FileTransfer& call) {
        return concerns(call) && call.may_give_a_status() && call.is_valid() && call.bytes() == 0;
    }

    static int act(const FileTransfer& call, Rest<FileTransfer> rest) {
        return carry_out_and_then(call, rest, [](MPI_Status& status) { set_bytes(status, 0); });
    }

private:
    static constexpr bool is_in_every_call = is_open_mpi && release < version(5, 0);
};

}  // namespace shim
