// Returns an error from a read that the storage has failed, where the library would crash, never end a
// request, or say nothing. An aggregator that fails leaves the others waiting, which only a message in every
// collective read could prevent, so then the job is told.
#pragma once

#include <cstring>

#include "core/telling.hpp"
#include "files/calls.hpp"
#include "files/system_calls.hpp"
#include "runtime/kernel.hpp"

namespace shim {

struct OwesAnError {};

struct ReportFailedReads : KeepsForEachFile<OwesAnError> {
    static constexpr std::string_view name = "report-failed-reads";
    static constexpr Certainty certainty = Certainty::seen;

    static ssize_t follow(const Shortfall<SystemRead>& fall, Rest<Shortfall<SystemRead>> rest) {
        const ssize_t result = rest(fall);
        if (result >= 0 || !fall.call.is_of_current_call() || current_call.step != Step::read) {
            return result;
        }
        const KeepErrno keep_errno;
        if (current_call.gathers() && !is_intel_mpi) {
            tell<ReportFailedReads>(
                defect_in(fall.call.file), fall.call.file.name(),
                "the storage has failed a collective read, and the other ranks may wait for ever");
        }
        // Intel MPI and the NFS driver would take -1 for a count. The read ends as at the end of the file.
        const bool may_step_back =
            is_intel_mpi || (fall.call.file.back_end == BackEnd::romio && current_call.has_locked);
        if (may_step_back && !current_call.gathers() && is_on<ReportFailedReads>()) {
            return 0;
        }
        if (is_intel_mpi || (is_in_nfs_driver(fall.call.file) && !current_call.gathers())) {
            expose_as<ReportFailedReads>(defect_in(fall.call.file), fall.call.file.name(), false);
        }
        return result;
    }

    static int follow(const Aftermath& after, Rest<Aftermath> rest) {
        const FileTransfer& read = after.call;
        const int code = rest(after);
        if (read.writes || code != MPI_SUCCESS || current_call.read_error == 0) {
            return code;
        }
        expose_as<ReportFailedReads>(defect_in(read.file), read.file.name(), !current_call.gathers());
        if (!is_on<ReportFailedReads>()) {
            return code;
        }
        count(name);
        if (read.status != nullptr) {
            set_bytes(*read.status, 0);
        }
        return read.file.raise(MPI_ERR_IO);
    }

    // The request ends as at the end of the file.
    static int follow(const RequestFailure& failure, Rest<RequestFailure> rest) {
        if (is_a_write(failure.request)) {
            return rest(failure);
        }
        const File& file = failure.file;
        const bool is_in_rounds = file.reads_in_rounds() && file.ranks > 1;
        if (const KeepErrno keep_errno; state_of(file) == nullptr) {
            new_state_of(file);
            expose_as<ReportFailedReads>(defect_in(file), file.name(), !is_in_rounds);
            if (is_on<ReportFailedReads>()) {
                count(name);
                warn({"a read of a file has failed (", std::strerror(failure.error), "), ",
                      is_in_rounds ? "and the ranks of a nonblocking collective read cannot be told"
                                   : "so a request has read too little, and the close will fail"});
            }
        }
        if (is_on<ReportFailedReads>() && is_in_rounds) {
            std::abort();
        }
        return is_on<ReportFailedReads>() ? 0 : rest(failure);
    }

    static ssize_t follow(const RequestShortfall& fall, Rest<RequestShortfall> rest) {
        if (fall.result >= 0 || is_a_write(fall.request) || !is_on<ReportFailedReads>()) {
            return rest(fall);
        }
        fall.request.aio_nbytes = 0;  // Otherwise ompio asks for the rest.
        return 0;
    }

    static int follow(const FileClosing& closing, Rest<FileClosing> rest) {
        const bool owes = state_of(closing.file) != nullptr && is_on<ReportFailedReads>();
        const int owed = owes ? (forget(closing.file), closing.file.raise(MPI_ERR_IO)) : MPI_SUCCESS;
        const int code = rest(closing);
        return code != MPI_SUCCESS ? code : owed;
    }

private:
    // Only that one locks for every read.
    static bool is_in_nfs_driver(const File& file) {
        return file.back_end == BackEnd::romio && current_call.step == Step::read &&
               current_call.has_locked && !file.is_atomic;
    }

    static std::string_view defect_in(const File& file) {
        if (is_intel_mpi) {
            return "intel-failed-read-aborts";
        }
        return file.back_end == BackEnd::ompio ? "ompio-failed-read"
               : is_in_nfs_driver(file)        ? "romio-nfs-failed-read"
                                               : "romio-failed-read-hangs";
    }
};

}  // namespace shim
