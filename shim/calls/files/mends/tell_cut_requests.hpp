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
        if (concerns(call) && call.is_valid() && call.bytes() > INT_MAX && has_no_gaps(call.type)) {
            tell<TellCutRequests>("romio-request-size-cut-to-int", call.file.name(),
                                  "the data of this request is not moved", Certainty::seen);
        }
        return rest(call);
    }

private:
    static bool has_no_gaps(MPI_Datatype type) {
        MPI_Count lower = 0;
        MPI_Count extent = 0;
        MPI_Count first = 0;
        MPI_Count span = 0;
        REAL(Type_get_extent_x)(type, &lower, &extent);
        REAL(Type_get_true_extent_x)(type, &first, &span);
        return first <= 0 && span == extent && span == size_of(type);
    }
};

}  // namespace shim
