// Returns each write failure that the library would lose as an MPI error, once. Under ompio, `MPI_File_sync`
// and `MPI_File_close` gain one reduction.
//
// Gives the program the failures that the library keeps from it, each once. An independent write returns its
// own. Any other comes from the next sync or close, since an error in one rank's collective write would part
// it from the others. Under ompio every rank gets it there, by one reduction on the library's duplicate
// communicator, in a call that has a barrier anyway. ROMIO's sync has no barrier, and its close is too quick
// for a reduction. It means the errors of both for the failing rank alone, and so it is here.
#pragma once

#include <climits>
#include <utility>

#include "core/head_count.hpp"
#include "files/calls.hpp"
#include "files/wording.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

struct ReportLostWrites : Mend {
    static constexpr std::string_view name = "report-lost-writes";
    static constexpr bool can_observe = false;
    static constexpr Reach reach = is_open_mpi ? Reach::partly_collective : Reach::local;

    static int follow(const FileOpening& opening, Rest<FileOpening> rest) {
        const int code = rest(opening);
        if (OpenFile* const file = current_call.known_file) {
            file->is_accounted_for = true;
            file->ranks_agree =
                file->back_end == BackEnd::ompio && file->ranks > 1 && all_are_guarded(opening.communicator);
        }
        return code;
    }

    // A count that is too low may be all that the program needs, so such a call stays as it is.
    static int follow(const FileWrite& write, Rest<FileWrite> rest) {
        const int code = rest(write);
        if (!current_call.failure || code != MPI_SUCCESS || current_call.step != Step::independent_write ||
            shows_failure_in(write.status)) {
            return code;
        }
        OpenFile& file = *current_call.known_file;
        return raise_on(file, report(file, take_failure_of_call(file)));
    }

    // The ranks agree ahead of ompio's barrier. Afterwards each would wait for the slowest rank's storage.
    static int follow(const FileSync& sync, Rest<FileSync> rest) {
        OpenFile& file = sync.file;
        const bool agrees = file.ranks_agree && ompio_has_barrier_in_sync;
        const Loss own = agrees || answers_alone(file) ? take_losses(file) : Loss{};
        const Loss loss = agrees ? agree_on(own, file) : own;
        const int code = rest(sync);
        // That error is about something else, as a request that is still pending.
        if (own && code != MPI_SUCCESS) {
            record_loss(file, own, Trace::none);
        }
        return loss && code == MPI_SUCCESS ? raise_on(file, report(file, loss)) : code;
    }

    static int follow(const FileClosing& closing, Rest<FileClosing> rest) {
        OpenFile& file = closing.file;

        // An error of MPICH's own close needs nothing from here.
        if (is_open_mpi ? !file.ranks_agree && !answers_alone(file) : !has_open_losses()) {
            return rest(closing);
        }
        MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
        REAL(File_get_errhandler)(file.handle, &handler);
        at_close = {};
        int code = rest(closing);
        const Loss loss = answers_alone(file) ? take_all(file, code) : at_close;
        if (loss && code == MPI_SUCCESS) {
            code = report(file, loss);
            raise_after_close(file, handler, code);
        }
        if (handler != MPI_ERRHANDLER_NULL) {
            REAL(Errhandler_free)(&handler);
        }
        return code;
    }

    static bool concerns(const InnerRelease& /*release*/) { return current_call.step == Step::close; }

    // The last moment of a close: the descriptor is closed, and the duplicate is still there.
    static int follow(const InnerRelease& freeing, Rest<InnerRelease> rest) {
        OpenFile* const file = concerns(freeing) ? current_call.known_file : nullptr;
        if (file != nullptr && file->ranks_agree && *freeing.communicator == file->duplicate) {
            current_call.step = Step::none;
            at_close = agree_on(take_all(*file, MPI_SUCCESS), *file);
        }
        return rest(freeing);
    }

private:
    static constexpr bool ompio_has_barrier_in_sync = release >= version(4, 0, 2);

    static inline PER_THREAD Loss at_close;

    static bool answers_alone(const OpenFile& file) {
        return !is_open_mpi || file.back_end == BackEnd::romio || file.ranks == 1;
    }

    static Loss take_failure_of_call(OpenFile& file) {
        const Loss loss = std::exchange(current_call.failure, {});
        if (loss) {
            say_once(file, loss);
        }
        return loss;
    }

    static Loss take_all(OpenFile& file, int code_of_call) {
        Loss loss = take_losses(file);
        if (code_of_call == MPI_SUCCESS) {
            loss.add(take_failure_of_call(file));
        }
        return loss;
    }

    static int report(OpenFile& file, const Loss& loss) {
        count(name);
        return error_code_for(file, loss);
    }

    // Gives every rank the loss of the lowest that has one.
    static Loss agree_on(Loss loss, const OpenFile& file) {
        int first_loser = INT_MAX;
        if (loss) {
            REAL(Comm_rank)(file.duplicate, &first_loser);
        }
        REAL(Allreduce)(MPI_IN_PLACE, &first_loser, 1, MPI_INT, MPI_MIN, file.duplicate);
        if (first_loser != INT_MAX) {
            REAL(Bcast)(&loss, sizeof loss, MPI_BYTE, first_loser, file.duplicate);
        }
        return loss;
    }

    // A handler can be called only on a file that is open, so this rank opens it again by itself.
    static void raise_after_close(const OpenFile& file, MPI_Errhandler handler, int code) {
        current_call.step = Step::none;
        if (handler == MPI_ERRORS_RETURN || !has_world()) {
            if (handler == MPI_ERRORS_ARE_FATAL) {
                std::abort();
            }
        } else if (handler == MPI_ERRORS_ARE_FATAL) {
            REAL(Abort)(MPI_COMM_WORLD, 1);
        } else if (MPI_File again = MPI_FILE_NULL; REAL(File_open)(MPI_COMM_SELF, file.path, MPI_MODE_RDONLY,
                                                                   MPI_INFO_NULL, &again) == MPI_SUCCESS) {
            REAL(File_set_errhandler)(again, handler);
            REAL(File_call_errhandler)(again, code);
            REAL(File_close)(&again);
        }
    }
};

}  // namespace shim
