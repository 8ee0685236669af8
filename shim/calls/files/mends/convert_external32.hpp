// Converts the data of a file in external32 where the library would not, or would get it wrong, and gives the
// library plain bytes. It also lays the view out with the sizes that the types have in such a file.
#pragma once

#include <utility>

#include "files/calls.hpp"
#include "files/external32.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

struct ConvertExternal32 : Mend {
    static constexpr std::string_view name = "convert-external32";
    static constexpr Reach reach = is_open_mpi ? Reach::local : Reach::partly_collective;

    // This makes the hook see ROMIO's reductions, which show its communicator.
    static bool concerns(const InnerReduction& /*reduction*/) { return current_call.step == Step::open; }
    static int follow(const InnerReduction& reduction, Rest<InnerReduction> rest) { return rest(reduction); }

    static bool triggers(const ViewChange& change) {
        return is_external32(change.representation) &&
               (is_missing_under(change.file) || changes_sizes(change));
    }

    static int act(const ViewChange& change, Rest<ViewChange> rest) {
        ViewTypes stored = change;
        if (changes_sizes(change)) {
            const Runs filetype(change.filetype, Measure::external32);
            const MPI_Aint shift = change.displacement >= 0 ? filetype.least_offset() : 0;
            stored.displacement += shift;
            stored.etype = Runs(change.etype, Measure::external32).as_flat_type(0);
            stored.filetype = filetype.as_flat_type(shift);
        }
        stored.representation = is_missing_under(change.file) ? "native" : change.representation;
        return settle(change, change.replace_with(stored, rest));
    }

    static int follow(const ViewChange& change, Rest<ViewChange> rest) {
        const int code = rest(change);
        return is_external32(change.representation) && is_on<ConvertExternal32>() ? settle(change, code)
                                                                                  : code;
    }

    static bool triggers(const ExtentQuery& query) {
        return query.file.view.is_external32 && query.type != MPI_DATATYPE_NULL && query.extent != nullptr &&
               changes_size(query.type);
    }

    static int act(const ExtentQuery& query, Rest<ExtentQuery> /*rest*/) {
        query.answer(Runs(query.type, Measure::external32).extent());
        return MPI_SUCCESS;
    }

    static bool concerns(const FileTransfer& call) { return call.file.view.is_external32; }

    // From 4.0 on, the blocking calls convert a named type rightly if it keeps its size.
    static bool triggers(const FileTransfer& call) {
        if (!concerns(call) || frees_its_buffer_early(call)) {
            return concerns(call);
        }
        if (!call.is_valid() || call.type == MPI_BYTE || (call.count == 0 && is_named(call.type))) {
            return false;
        }
        const bool is_plain_call =
            call.is_blocking() && (call.pointer != Pointer::shared || call.file.back_end == BackEnd::ompio);
        return is_missing_under(call.file) || release < version(4, 0) || !is_plain_call ||
               !is_named(call.type) || external_size_of(call.type) != size_of(call.type);
    }

    static int act(const FileTransfer& call, Rest<FileTransfer> rest) {
        if (frees_its_buffer_early(call)) {
            onward = rest;
            return carry_out_alone(call, [](const FileTransfer& alone) {
                return triggers(alone) ? act(alone, onward) : onward(alone);
            });
        }
        Converted data(call.buffer, call.count, call.type);
        if (!data && is_missing_under(call.file)) {
            say_refused(name, "the data is over 2 GiB, or has a type that cannot be taken apart");
            return call.file.raise(MPI_ERR_CONVERSION);
        }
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

    static std::string_view defect_of(const FileTransfer& call) {
        constexpr std::string_view staged = "ompio-staged-count-unset";
        return is_catalogued(staged) && !call.is_blocking() && !changes_size(call.type)
                   ? staged
                   : defect_under(call.file);
    }

    static std::string_view defect_of(const ViewChange& change) { return defect_under(change.file); }
    static std::string_view defect_of(const ExtentQuery& query) { return defect_under(query.file); }

private:
    static inline PER_THREAD Rest<FileTransfer> onward;

    // The library then gets a native view, and converts nothing.
    static bool is_missing_under(const Handle& file) {
        return is_open_mpi && release < (file.back_end == BackEnd::ompio ? version(4, 1) : version(4, 0));
    }

    // MPICH converts into a buffer that it frees while the request still uses it, whatever the type. So each
    // rank makes a blocking, independent call in its place.
    static bool frees_its_buffer_early(const FileTransfer& call) {
        const Handle& file = call.file;
        return !is_open_mpi && ((call.manner == Manner::nonblocking && release >= version(4, 1)) ||
                                (call.manner == Manner::nonblocking_collective &&
                                 (file.are_all_guarded || file.ranks == 1 || only_observes())));
    }

    static int settle(const ViewChange& change, int code) {
        if (code == MPI_SUCCESS) {
            change.file.view.is_external32 = true;
            change.file.count_heads();
        }
        return code;
    }

    static bool changes_sizes(const ViewChange& change) {
        return changes_size(change.etype) || changes_size(change.filetype);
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
