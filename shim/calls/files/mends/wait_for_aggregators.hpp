// Ends a collective write under ompio with a barrier, so that no rank goes on before its data is in the file.
// ROMIO does the same.
#pragma once

#include "files/calls.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

struct WaitForAggregators : Mend {
    static constexpr std::string_view name = "wait-for-aggregators";
    static constexpr Reach reach = Reach::collective;

    static bool concerns(const FileTransfer& call) {
        return call.manner == Manner::collective || only_observes();
    }

    static int follow(const FileTransfer& call, Rest<FileTransfer> rest) {
        const Handle& file = call.file;
        if (file.back_end != BackEnd::ompio || file.ranks == 1) {
            return rest(call);
        }
        if (only_observes()) {
            return observe(call, rest);
        }
        const int code = rest(call);
        if (has_gathered(call, code) && file.are_all_guarded) {
            count(name);
            REAL(Barrier)(file.duplicate);
        }
        return code;
    }

    static int follow(const FileSync& sync, Rest<FileSync> rest) {
        last = {};
        return rest(sync);
    }

    static int follow(const ViewChange& change, Rest<ViewChange> rest) {
        last = {};
        return rest(change);
    }

private:
    struct Range {
        MPI_File handle;
        MPI_Offset first;
        MPI_Offset end;
    };

    static inline PER_THREAD Range last;  // of this rank's last gathered write

    // Only a failure of the storage can be one rank's alone after the ranks have met. Any other error has
    // kept this rank from meeting them.
    static bool has_gathered(const FileTransfer& call, int code) {
        int error = MPI_SUCCESS;
        if (code != MPI_SUCCESS) {
            REAL(Error_class)(code, &error);
        }
        return call.writes && call.manner == Manner::collective && !current_call.has_met_own_data &&
               (error == MPI_SUCCESS || error == MPI_ERR_OTHER || error == MPI_ERR_IO);
    }

    // Counts each independent call on the range of the collective write before it.
    static int observe(const FileTransfer& call, Rest<FileTransfer> rest) {
        const Handle& file = call.file;
        const bool is_known = call.pointer != Pointer::shared && call.is_valid() && file.view.size > 0;
        const MPI_Offset etypes = is_known ? call.bytes() / file.view.etype_size : 0;
        if (etypes == 0 || (call.manner != Manner::collective && last.handle != file.handle)) {
            return rest(call);
        }
        const MPI_Offset first = call.first_etype();
        const Range own{file.handle, file.place_of(first),
                        file.place_of(first + etypes - 1) + file.view.etype_size};
        if (call.manner != Manner::collective && own.first < last.end && last.first < own.end) {
            expose<WaitForAggregators>(call);
        }
        const int code = rest(call);
        if (call.manner == Manner::collective) {
            last = has_gathered(call, code) ? own : Range{};
        }
        return code;
    }
};

}  // namespace shim
