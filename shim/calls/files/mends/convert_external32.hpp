// Converts the data of a file in external32 where the library would not, or would get it wrong, and gives the
// library plain bytes. It also lays the view out with the sizes that the types have in such a file.
#pragma once

#include <utility>

#include "files/calls.hpp"
#include "files/external32.hpp"

namespace shim {

struct ConvertExternal32 : Mend {
    static constexpr std::string_view name = "convert-external32";

    static bool triggers(const ViewChange& change) {
        return is_external32(change.representation) &&
               (changes_size(change.etype) || changes_size(change.filetype));
    }

    static int act(const ViewChange& change, Rest<ViewChange> rest) {
        const Runs filetype(change.filetype, Measure::external32);
        const MPI_Aint shift = change.displacement >= 0 ? filetype.least_offset() : 0;
        return change.replace_with(
            {change.displacement + shift, Runs(change.etype, Measure::external32).as_flat_type(0),
             filetype.as_flat_type(shift), change.representation},
            rest);
    }

    static bool triggers(const ExtentQuery& query) {
        return query.file.view.is_external32 && query.type != MPI_DATATYPE_NULL && query.extent != nullptr &&
               changes_size(query.type);
    }

    static int act(const ExtentQuery& query, Rest<ExtentQuery> /*rest*/) {
        *query.extent = Runs(query.type, Measure::external32).extent();
        return MPI_SUCCESS;
    }

    static bool concerns(const FileTransfer& call) { return call.file.view.is_external32; }

    // Both back ends convert rightly in the blocking calls on a named type that keeps its size.
    static bool triggers(const FileTransfer& call) {
        if (concerns(call) && frees_its_buffer_early(call)) {
            return true;
        }
        if (!concerns(call) || !call.is_valid() || call.type == MPI_BYTE ||
            (call.count == 0 && is_named(call.type))) {
            return false;
        }
        const bool is_plain_call =
            call.is_blocking() && (call.pointer != Pointer::shared || call.file.back_end == BackEnd::ompio);
        return !is_plain_call || !is_named(call.type) || external_size_of(call.type) != size_of(call.type);
    }

    static int act(const FileTransfer& call, Rest<FileTransfer> rest) {
        if (frees_its_buffer_early(call)) {
            FileTransfer alone = call;
            alone.manner = Manner::nonblocking;
            return triggers(alone) ? act(alone, rest) : rest(alone);
        }
        Converted data(call.buffer, call.count, call.type);
        if (!data) {
            return rest(call);
        }
        if (call.writes) {
            data.fill();
        }
        FileTransfer plain = call;
        plain.buffer = data.bytes();
        plain.count = data.size();
        plain.type = MPI_BYTE;
        return carry_out_and_then(
            plain, rest, [writes = call.writes, data = std::move(data)](MPI_Status& status) mutable {
                const MPI_Count done = std::min<MPI_Count>(bytes_in(status), data.size());
                if (!writes) {
                    data.unload(done);
                }
                set_bytes(status, data.native_bytes_in(done));
            });
    }

    static std::string_view defect_of(const FileTransfer& call) { return defect_under(call.file); }
    static std::string_view defect_of(const ViewChange& change) { return defect_under(change.file); }
    static std::string_view defect_of(const ExtentQuery& query) { return defect_under(query.file); }

private:
    // MPICH does so whatever the type, so each rank makes an independent call in its place.
    static bool frees_its_buffer_early(const FileTransfer& call) {
        return !is_open_mpi && call.manner == Manner::nonblocking_collective && may_communicate();
    }

    static std::string_view defect_under(const Handle& file) {
        return file.back_end == BackEnd::ompio ? "ompio-external32" : "romio-external32";
    }

    static bool changes_size(MPI_Datatype type) {
        const Runs runs(type, Measure::external32);
        return runs && runs.size() != size_of(type);
    }
};

}  // namespace shim
