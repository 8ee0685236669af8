// Tells a job whose data the library converts wrongly to or from external32, or not at all.
//
// To convert it rightly would turn each file that the library has written by itself into junk.
#pragma once

#include "core/telling.hpp"
#include "files/calls.hpp"

namespace shim {

struct TellExternal32 : Mend {
    static constexpr std::string_view name = "tell-external32";

    static int follow(const ViewChange& change, Rest<ViewChange> rest) {
        const int code = rest(change);
        if (code == MPI_SUCCESS && change.file.view.is_external32 &&
            has_one(change.filetype, is_shorter_in_a_file)) {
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
            tell<TellExternal32>(staged, call.file.name(), "the status may count more than was moved");
        }
        return rest(call);
    }

private:
    static void tell_of(const File& file) {
        tell<TellExternal32>(file.back_end == BackEnd::ompio ? "ompio-external32" : "romio-external32",
                             file.name(), "values may be stored or read in another form than external32");
    }

    // From 4.1 on ompio gets only a few types wrong. From 4.0 on ROMIO's plain blocking calls convert most
    // named types. MPICH converts even bytes into a buffer that it frees while a request still uses it.
    static bool goes_wrong(const FileTransfer& call) {
        if (call.type == MPI_BYTE) {
            return !is_open_mpi && (call.manner == Manner::nonblocking_collective ||
                                    (call.manner == Manner::nonblocking && release >= version(4, 1)));
        }
        if (call.file.back_end == BackEnd::ompio) {
            return release < version(4, 1) || has_one(call.type, is_misconverted);
        }
        return release < version(4, 0) || !call.is_blocking() || call.pointer == Pointer::shared ||
               !is_named(call.type) || is_misconverted(call.type);
    }

    static bool is_among(MPI_Datatype type, std::initializer_list<MPI_Datatype> types) {
        return std::find(types.begin(), types.end(), type) != types.end();
    }

    static bool is_shorter_in_a_file(MPI_Datatype type) {
        return type == MPI_WCHAR ||
               (sizeof(long) != 4 && is_among(type, {MPI_LONG, MPI_UNSIGNED_LONG, MPI_LONG_INT}));
    }

    // Open MPI's header has these only where its Fortran has.
    static bool is_quadruple([[maybe_unused]] MPI_Datatype type) {
#if defined(MPI_REAL16) && defined(MPI_COMPLEX32)
        return is_among(type, {MPI_REAL16, MPI_COMPLEX32});
#else
        return false;
#endif
    }

    // MPICH reverses the bytes of a pair, or of Fortran's complex number, as if it were one number.
    static bool is_misconverted(MPI_Datatype type) {
#ifdef OPEN_MPI
        return is_shorter_in_a_file(type) || is_among(type, {MPI_LONG_DOUBLE, MPI_LONG_DOUBLE_INT}) ||
               (release < version(5, 0) &&
                (is_among(type, {MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX}) ||
                 is_quadruple(type)));
#else
        return is_shorter_in_a_file(type) ||
               is_among(type,
                        {MPI_2INT, MPI_2INTEGER, MPI_2REAL, MPI_2DOUBLE_PRECISION, MPI_FLOAT_INT,
                         MPI_DOUBLE_INT, MPI_SHORT_INT, MPI_LONG_DOUBLE_INT, MPI_CXX_LONG_DOUBLE_COMPLEX}) ||
               (release < version(5, 0) &&
                is_among(type, {MPI_COMPLEX, MPI_DOUBLE_COMPLEX, MPI_COMPLEX8, MPI_COMPLEX16}));
#endif
    }

    static bool has_one(MPI_Datatype type, bool (*is_one)(MPI_Datatype)) {
        if (is_named(type)) {
            return is_one(type);
        }
        const Contents contents(type);
        return std::any_of(contents.types.get(), contents.types.get() + contents.type_count,
                           [&](MPI_Datatype inner) { return has_one(inner, is_one); });
    }
};

}  // namespace shim
