// Returns an error from a read that the storage has failed, where the library would hang, crash or say
// nothing.
//
// An aggregator that fails leaves the others waiting for their data. Its failure is hidden, so that it sends
// them something, but first it sends each a notice, which therefore arrives before. The others look for a
// notice when their call is over, and so a read that succeeds gains no message.
#pragma once

#include <cstring>
#include <utility>

#include "files/calls.hpp"
#include "files/system_calls.hpp"
#include "runtime/kernel.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

struct ReportFailedReads : Mend {
    static constexpr std::string_view name = "report-failed-reads";
    static constexpr bool is_possible = knows_the_insides;

    static int follow(const FileOpening& opening, Rest<FileOpening> rest) {
        const int code = rest(opening);
        get_ahead_of_other_reads();
        return code;
    }

    // This makes the hook see ROMIO's reductions, which show its communicator and its algorithm.
    static bool concerns(const InnerReduction& /*reduction*/) { return is_in_a_call(); }
    static int follow(const InnerReduction& reduction, Rest<InnerReduction> rest) { return rest(reduction); }

    static int follow(const FileRead& read, Rest<FileRead> rest) {
        Handle& file = read.transfer.file;
        state = {&read.transfer, 0, false};
        const int code = rest(read);
        const bool has_gathered = gathers();
        state.read = nullptr;
        if (has_gathered && is_on<ReportFailedReads>()) {
            state.error = take_notices(file) ? EIO : state.error;
            ++file.gathered_reads;
        }
        if (state.error == 0 || code != MPI_SUCCESS) {
            return code;
        }
        expose<ReportFailedReads>(file);
        if (!is_on<ReportFailedReads>()) {
            return code;
        }
        count(name);
        if (read.transfer.status != nullptr) {
            set_bytes(*read.transfer.status, 0);
        }
        return file.raise(MPI_ERR_IO);
    }

    static bool concerns(const SystemRead& /*read*/) { return state.read != nullptr; }

    static ssize_t follow(const SystemRead& read, Rest<SystemRead> rest) {
        const ssize_t result = rest(read);
        if (result >= 0 || !concerns(read) || !is_a_file(read.descriptor)) {
            return result;
        }
        const Handle& file = state.read->file;
        state.error = errno;
        if (!gathers()) {
            // Intel MPI would take -1 for a count. The read ends as at the end of the file.
            return is_intel_mpi && read.offset != unknown_offset && is_on<ReportFailedReads>() ? 0 : result;
        }
        expose<ReportFailedReads>(file);
        if (!is_on<ReportFailedReads>()) {
            return result;
        }
        if (!std::exchange(state.has_sent_notices, true)) {
            say(state.error, "so every rank's collective read fails");
            send_notices(file);
        }
        return 0;
    }

    static bool concerns(const RequestError& /*query*/) { return reads_in_the_background(); }
    static bool concerns(const RequestResult& /*query*/) { return reads_in_the_background(); }

    // No back end copes with a request that has failed. It ends as at the end of the file.
    static int follow(const RequestError& query, Rest<RequestError> rest) {
        const int error = rest(query);
        Handle* const file =
            error > 0 && error != EINPROGRESS && error != ECANCELED ? reader_of(*query.request) : nullptr;
        if (file == nullptr) {
            return error;
        }
        if (file->unreported_read_error.exchange(error) == 0) {
            expose<ReportFailedReads>(*file);
            if (is_on<ReportFailedReads>()) {
                count(name);
                say(error, file->has_read_in_rounds
                               ? "and the ranks of a nonblocking collective read cannot be told"
                               : "so a request has read too little, and the close will fail");
            }
        }
        if (is_on<ReportFailedReads>() && file->has_read_in_rounds) {
            REAL(Abort)(file->duplicate, 1);
        }
        return is_on<ReportFailedReads>() ? 0 : error;
    }

    static ssize_t follow(const RequestResult& query, Rest<RequestResult> rest) {
        const ssize_t result = rest(query);
        if (result >= 0 || !is_on<ReportFailedReads>() || reader_of(*query.request) == nullptr) {
            return result;
        }
        query.request->aio_nbytes = 0;  // Otherwise ompio asks for the rest.
        return 0;
    }

    static void note(const LastUse& closing) {
        if (closing.file.unreported_read_error != 0 && is_on<ReportFailedReads>()) {
            closing.owed_code = closing.file.raise(MPI_ERR_IO);
        }
    }

    static std::string_view defect_of(const Handle& file) {
        if (is_intel_mpi) {
            return "intel-failed-read-aborts";
        }
        return file.back_end == BackEnd::ompio ? "ompio-failed-read" : "romio-failed-read-hangs";
    }

private:
    static constexpr int tag = 32766;

    struct State {
        const FileTransfer* read;
        int error;
        bool has_sent_notices;
    };

    static inline PER_THREAD State state;

    static bool is_a_file(int descriptor) {
        const KeepErrno keep_errno;
        struct stat status {};
        return errno != EAGAIN && kernel::status(descriptor, status) && S_ISREG(status.st_mode);
    }

    // Whether this rank reads for others, or they for it.
    static bool gathers() {
        const FileTransfer& read = *state.read;
        const Handle& file = read.file;
        if (file.ranks == 1 || file.duplicate == MPI_Comm{}) {
            return false;
        }
        return file.back_end == BackEnd::ompio
                   ? read.manner == Manner::collective && !current_call.has_met_own_data
                   : current_call.has_counted_rounds;
    }

    static void say(int error, std::string_view outcome) {
        const KeepErrno keep_errno;
        warn({"a read of a file has failed (", std::strerror(error), "), ", outcome});
    }

    // A message of one integer is sent without waiting for its receiver.
    static void send_notices(const Handle& file) {
        int own = 0;
        REAL(Comm_rank)(file.duplicate, &own);
        for (int rank = 0; rank < file.ranks; ++rank) {
            if (rank != own) {
                REAL(Send)(&file.gathered_reads, 1, MPI_INT, rank, tag, file.duplicate);
            }
        }
    }

    // A rank that got no data from the failing one may find its notice only in a later call.
    static bool take_notices(const Handle& file) {
        bool is_about_this_call = false;
        int is_there = 0;
        MPI_Status status;
        while (REAL(Iprobe)(MPI_ANY_SOURCE, tag, file.duplicate, &is_there, &status) == MPI_SUCCESS &&
               is_there != 0) {
            int call = 0;
            REAL(Recv)(&call, 1, MPI_INT, status.MPI_SOURCE, tag, file.duplicate, MPI_STATUS_IGNORE);
            is_about_this_call = is_about_this_call || call == file.gathered_reads;
        }
        return is_about_this_call;
    }
};

}  // namespace shim
