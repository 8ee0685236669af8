// Returns each write failure that the library would lose as an MPI error, once, on the rank that has failed.
//
// An independent write returns its own. Any other comes from the next sync or close, since an error in one
// rank's collective write would part it from the others.
#pragma once

#include <cstring>

#include "any/calls.hpp"
#include "core/telling.hpp"
#include "files/calls.hpp"
#include "files/ledger.hpp"

namespace shim {

// A code is never freed, so a file that fails again and again keeps to one.
struct OwnErrorCode {
    int code;
};

struct ReportLostWrites : KeepsForEachFile<OwnErrorCode> {
    static constexpr std::string_view name = "report-lost-writes";
    static constexpr bool can_observe = false;

    using KeepsForEachFile::note;

    static void note(const Started& /*started*/) { keeps_ledger = true; }

    // A count that is too low may be all that the program needs, so such a call stays as it is.
    static int follow(const Aftermath& after, Rest<Aftermath> rest) {
        const FileTransfer& call = after.call;
        const int code = rest(after);
        if (!call.writes || (code == MPI_SUCCESS && !call.is_blocking())) {
            return code;
        }
        if (Text unused;
            code != MPI_SUCCESS || (call.status != nullptr && bytes_in(*call.status) < call.bytes())) {
            take_unshown_loss(call.file, Since::start_of_call, unused);
        }
        return code == MPI_SUCCESS && call.manner == Manner::independent
                   ? raise(call.file, report(call.file, Since::start_of_call))
                   : code;
    }

    static int follow(const FileSync& sync, Rest<FileSync> rest) {
        const int code = rest(sync);
        return code == MPI_SUCCESS && has_losses() ? raise(sync.file, report(sync.file, Since::open)) : code;
    }

    // MPICH returns the error of the close itself, and loses nothing in it.
    static int follow(const FileClosing& closing, Rest<FileClosing> rest) {
        const File& file = closing.file;
        if (!file.is_writable() || (!is_open_mpi && !has_losses())) {
            return rest(closing);
        }
        MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
        REAL(File_get_errhandler)(file.handle, &handler);
        int code = rest(closing);
        if (code == MPI_SUCCESS && has_losses() && (code = report(file, Since::open)) != MPI_SUCCESS) {
            forget(file);
            raise_after_close(file, handler, code);
        }
        if (handler != MPI_ERRHANDLER_NULL) {
            REAL(Errhandler_free)(&handler);
        }
        return code;
    }

private:
    static int raise(const File& file, int code) { return code != MPI_SUCCESS ? file.raise(code) : code; }

    // Under Open MPI the error's string names the cause. MPICH garbles that of a new code in a predefined
    // class.
    static int report(const File& file, Since since) {
        Text sentence;
        const int error = take_unshown_loss(file, since, sentence);
        if (error == 0) {
            return MPI_SUCCESS;
        }
        count(name);
        const int error_class = class_of_failure(error);
        OwnErrorCode* own = is_open_mpi ? state_of(file) : nullptr;
        own = own == nullptr && is_open_mpi ? new_state_of(file) : own;
        int its_class = MPI_SUCCESS;
        if (own == nullptr ||
            (REAL(Error_class)(own->code, &its_class),
             its_class != error_class && REAL(Add_error_code)(error_class, &own->code) != MPI_SUCCESS)) {
            return error_class;
        }
        char message[MPI_MAX_ERROR_STRING] = {};
        std::memcpy(message, sentence.c_str(), std::min(sentence.size(), sizeof message - 1));
        REAL(Add_error_string)(own->code, message);
        return own->code;
    }

    // A handler can be called only on a file that is open, so this rank opens it again by itself.
    static void raise_after_close(const File& file, MPI_Errhandler handler, int code) {
        end_call(code);
        if (handler == MPI_ERRORS_ARE_FATAL) {
            has_world() ? void(REAL(Abort)(MPI_COMM_WORLD, 1)) : std::abort();
        } else if (MPI_File again = MPI_FILE_NULL;
                   handler != MPI_ERRORS_RETURN && has_world() &&
                   REAL(File_open)(MPI_COMM_SELF, file.name(), MPI_MODE_RDONLY, MPI_INFO_NULL, &again) ==
                       MPI_SUCCESS) {
            REAL(File_set_errhandler)(again, handler);
            REAL(File_call_errhandler)(again, code);
            REAL(File_close)(&again);
        }
    }
};

}  // namespace shim
