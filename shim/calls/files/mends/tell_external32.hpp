// Tells a job whose data the library converts wrongly to or from external32, or not at all.
//
// To convert it rightly would turn each file that the library has written by itself into junk.
#pragma once

#include "files/calls.hpp"
#include "files/telling.hpp"

namespace shim {

struct TellExternal32 : Mend {
    static constexpr std::string_view name = "tell-external32";

    static int follow(const ViewChange& change, Rest<ViewChange> rest) {
        const int code = rest(change);
        if (code == MPI_SUCCESS && change.file.view.is_external32 && has_a_long(change.filetype)) {
            tell_of(change.file);
        }
        return code;
    }

    static bool concerns(const FileTransfer& call) { return call.file.view.is_external32; }

    static int follow(const FileTransfer& call, Rest<FileTransfer> rest) {
        if (!concerns(call) || !call.is_valid() || call.count == 0) {
            return rest(call);
        }
        constexpr std::string_view staged = "ompio-staged-count-unset";
        if (goes_wrong(call)) {
            tell_of(call.file);
        } else if (is_catalogued(staged) && !call.is_blocking()) {
            tell<TellExternal32>(staged, call.file, "the status may count more than was moved");
        }
        return rest(call);
    }

private:
    static void tell_of(const File& file) {
        tell<TellExternal32>(file.back_end == BackEnd::ompio ? "ompio-external32" : "romio-external32", file,
                             "values may be stored or read in another form than external32");
    }

    // From 4.1 on ompio gets only a long wrong. From 4.0 on ROMIO's plain blocking calls convert other named
    // types. MPICH converts even bytes into a buffer that it frees while a request still uses it.
    static bool goes_wrong(const FileTransfer& call) {
        if (call.type == MPI_BYTE) {
            return !is_open_mpi && (call.manner == Manner::nonblocking_collective ||
                                    (call.manner == Manner::nonblocking && release >= version(4, 1)));
        }
        if (call.file.back_end == BackEnd::ompio) {
            return release < version(4, 1) || has_a_long(call.type);
        }
        return release < version(4, 0) || !call.is_blocking() || call.pointer == Pointer::shared ||
               !is_named(call.type) || has_a_long(call.type);
    }

    static bool has_a_long(MPI_Datatype type) {
        if (is_named(type)) {
            return sizeof(long) != 4 &&
                   (type == MPI_LONG || type == MPI_UNSIGNED_LONG || type == MPI_LONG_INT);
        }
        const Contents contents(type);
        return std::any_of(contents.types.get(), contents.types.get() + contents.type_count, has_a_long);
    }
};

}  // namespace shim
