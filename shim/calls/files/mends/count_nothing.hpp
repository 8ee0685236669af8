// Gives the library a count of 0 for a read or write with an empty datatype, and sees that the status of a
// call with no data counts 0.
#pragma once

#include "files/calls.hpp"

namespace shim {

struct CountNothing : Mend {
    static constexpr std::string_view name = "count-nothing";

    static bool concerns(const FileTransfer& call) {
        return call.count == 0 ? leaves_status_unset(call)
                               : minds_an_empty_type(call) && may_be_derived(call.type);
    }

    static bool triggers(const FileTransfer& call) {
        return concerns(call) && call.is_valid() && call.bytes() == 0 &&
               (call.count > 0 || call.may_give_a_status());
    }

    // HDF5 clears the status first, which leaves it right.
    static bool exposes(const FileTransfer& call) {
        return triggers(call) && (call.count > 0 || call.status == nullptr || bytes_in(*call.status) != 0);
    }

    static int act(const FileTransfer& call, Rest<FileTransfer> rest) {
        FileTransfer empty = call;
        empty.count = 0;
        empty.type = MPI_BYTE;
        const int code = rest(empty);
        return code == MPI_SUCCESS && leaves_status_unset(call) ? call.set_count(0) : code;
    }

    static std::string_view defect_of(const FileTransfer& call) {
        return call.file.back_end == BackEnd::ompio ? "ompio-empty-type-crash" : "romio-status-left-unset";
    }

private:
    static bool leaves_status_unset(const FileTransfer& call) {
        return is_open_mpi && release < version(5, 0) && call.file.back_end == BackEnd::romio;
    }

    static bool minds_an_empty_type(const FileTransfer& call) {
        return call.file.back_end == BackEnd::ompio ? !call.is_blocking()
                                                    : call.is_collective() || leaves_status_unset(call);
    }
};

}  // namespace shim
