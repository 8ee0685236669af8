// Continues a write that the storage cut short. After a failed write it completes the request or the
// collective call, and releases ROMIO's lock.
//
// Brings every write to its end. One that the storage cuts short is carried on. One that the storage refuses
// goes to the back end as it is, unless that would then crash, or leave the other ranks in the middle of a
// collective write. Such a failure is hidden, and comes back where the library would have returned it. If the
// library would have returned it nowhere, it stays in the ledger.
#pragma once

#include <dlfcn.h>
#include <execinfo.h>
#include <sys/resource.h>

#include <utility>

#include "files/calls.hpp"
#include "files/system_calls.hpp"
#include "files/wording.hpp"
#include "runtime/kernel.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

struct FinishWrites : Mend {
    static constexpr std::string_view name = "finish-writes";

    static int follow(const FileWrite& write, Rest<FileWrite> rest) {
        state = {};
        if (OpenFile* file =
                is_open_mpi && current_call.step == Step::split_write ? current_call.file() : nullptr) {
            file->is_in_split_write = true;
        }
        const int code = rest(write);
        const int owed = std::exchange(state.owed_code, MPI_SUCCESS);
        return owed != MPI_SUCCESS && code == MPI_SUCCESS ? raise_on(*current_call.known_file, owed) : code;
    }

    static int follow(const SplitWriteEnd& end, Rest<SplitWriteEnd> rest) {
        const int code = rest(end);
        end.file.is_in_split_write = false;
        return take_losses(end.file, Trace::split_write) && code == MPI_SUCCESS
                   ? raise_on(end.file, ompio_error)
                   : code;
    }

    static bool concerns(const SystemWrite& /*write*/) { return is_watching(); }

    static ssize_t follow(const SystemWrite& write, Rest<SystemWrite> rest) {
        const ssize_t result = rest(write);
        return result >= 0 && static_cast<std::size_t>(result) == write.size() ? result
                                                                               : finish(write, result);
    }

    static bool concerns(const SystemControl& control) {
        return is_in_a_call() && (control.command == F_SETLKW || control.command == F_SETLK);
    }

    static int follow(const SystemControl& control, Rest<SystemControl> rest) {
        const int result = rest(control);
        if (result == 0 && concerns(control)) {
            state.lock = *static_cast<const struct flock*>(control.argument);
            state.locked_descriptor = control.descriptor;
        }
        return result;
    }

    static bool concerns(const InnerReduction& /*reduction*/) { return is_in_a_call(); }

    // ROMIO's collective write finds the number of its rounds by a maximum, and ends by sharing an error
    // code.
    static int follow(const InnerReduction& reduction, Rest<InnerReduction> rest) {
        if (!current_call.is_collective_write() || reduction.count != 1 || reduction.operation != MPI_MAX) {
            return rest(reduction);
        }
        if (state.owed_code != MPI_SUCCESS && reduction.type == MPI_INT) {
            const int code = std::exchange(state.owed_code, MPI_SUCCESS);
            InnerReduction with_the_error = reduction;
            with_the_error.source = &code;
            return rest(with_the_error);
        }
        const int code = rest(reduction);
        if (reduction.type == MPI_INT) {
            state.rounds = *static_cast<const int*>(reduction.result);
        } else if (reduction.type == MPI_AINT || reduction.type == MPI_COUNT ||
                   reduction.type == MPI_OFFSET) {
            state.rounds = *static_cast<const MPI_Aint*>(reduction.result);
        }
        return code;
    }

    // It shares the code so if there is one aggregator, which is the rank that owes it.
    static int follow(const InnerBroadcast& broadcast, Rest<InnerBroadcast> rest) {
        if (state.owed_code != MPI_SUCCESS && broadcast.count == 1 && broadcast.type == MPI_INT) {
            *static_cast<int*>(broadcast.buffer) = std::exchange(state.owed_code, MPI_SUCCESS);
        }
        return rest(broadcast);
    }

    static bool concerns(const RequestError& /*query*/) { return known_descriptors != 0; }

    // No back end copes with a request that has failed. Each goes on to ask for the result.
    static int follow(const RequestError& query, Rest<RequestError> rest) {
        const int error = rest(query);
        if (!has_failed(error) || file_of(*query.request) == nullptr) {
            return error;
        }
        if (std::exchange(last_failed_request, query.request) != query.request) {
            expose<FinishWrites>(query);
        }
        return is_on<FinishWrites>() ? 0 : error;
    }

    static bool concerns(const RequestResult& /*query*/) { return known_descriptors != 0; }

    static ssize_t follow(const RequestResult& query, Rest<RequestResult> rest) {
        last_failed_request = nullptr;
        if (!is_on<FinishWrites>()) {
            return rest(query);
        }
        const aiocb& request = *query.request;
        const int error = RequestError{&request}.start();
        const ssize_t result = rest(query);
        const bool is_whole = static_cast<std::size_t>(result) == request.aio_nbytes;
        OpenFile* const file = !is_whole || has_open_losses() ? file_of(request) : nullptr;
        if (file == nullptr || (result < 0 && !has_failed(error))) {
            return result;
        }
        if (result > 0) {
            strike_rewritten(*file, {request.aio_offset, request.aio_offset + result}, false);
        }
        return is_whole || (result > 0 && resubmits_short_requests) ? result
                                                                    : finish(*file, request, result, error);
    }

    static std::string_view defect_of(const RequestError& /*query*/) {
        return is_open_mpi ? "ompio-failed-request" : "mpich-failed-request-hangs";
    }

    static std::string_view defect_of(const SystemWrite& /*write*/) { return "intel-short-write-lost"; }

    static std::string_view defect_of(const Owner& owner) {
        return owner.file->back_end == BackEnd::ompio ? "ompio-loses-failed-writes"
                                                      : "romio-failed-write-hangs";
    }

private:
    static constexpr int ompio_error = MPI_ERR_OTHER;  // for any failure of the storage
    static constexpr bool resubmits_short_requests = is_open_mpi && release >= version(4, 1, 4);
    static constexpr bool ompio_returns_own_failures = release >= version(5, 0);

    // Of the current write.
    struct State {
        std::int64_t rounds;
        int owed_code;
        struct flock lock;
        int locked_descriptor;
    };

    static inline PER_THREAD State state;
    // A library may ask about one again and again.
    static inline PER_THREAD const aiocb* last_failed_request;

    static bool has_failed(int error) { return error > 0 && error != EINPROGRESS && error != ECANCELED; }

    static OpenFile* file_of(const aiocb& request) {
        OpenFile* const file =
            is_request_to(LIO_WRITE, request) ? open_file_with(request.aio_fildes) : nullptr;
        return file != nullptr && (file->is_accounted_for || only_observes()) && knows_the_insides ? file
                                                                                                   : nullptr;
    }

    // A write at the limit raises SIGXFSZ, where one that was only cut short by it has not.
    static bool is_at_size_limit(std::int64_t offset) {
        rlimit limit{};
        return getrlimit(RLIMIT_FSIZE, &limit) == 0 && static_cast<rlim_t>(offset) >= limit.rlim_cur;
    }

    // Gives the errno that stopped it, or 0. `done` counts from the first piece.
    static int write_rest(const SystemWrite& write, std::int64_t first, std::size_t& done) {
        const KeepErrno keep_errno;
        std::size_t start = 0;
        for (const iovec* piece = write.pieces; piece != write.pieces + write.count;
             start += piece++->iov_len) {
            while (done < start + piece->iov_len) {
                if (is_at_size_limit(first + static_cast<std::int64_t>(done))) {
                    return EFBIG;
                }
                const ssize_t written =
                    write.write_part(static_cast<const char*>(piece->iov_base) + (done - start),
                                     start + piece->iov_len - done, done);
                if (written > 0) {
                    done += written;
                } else if (written == 0 || errno != EINTR) {
                    return written == 0 ? EIO : errno;
                }
            }
        }
        return 0;
    }

    __attribute__((noinline)) static ssize_t finish(const SystemWrite& write, ssize_t result) {
        const Owner owner(write.descriptor);
        if (owner.file != nullptr && is_mishandled(write, owner, result)) {
            expose<FinishWrites>(owner);
        } else if (is_intel_mpi && owner.file != nullptr && result >= 0 && write.offset == unknown_offset) {
            expose<FinishWrites>(write);
        }
        if (owner.file == nullptr || !is_on<FinishWrites>()) {
            return result;
        }
        const auto size = static_cast<ssize_t>(write.size());
        std::size_t done = std::max<ssize_t>(result, 0);
        const std::int64_t first = write.first_offset(done);
        if (result >= 0 || (errno == EINTR && !reaches_the_program(owner))) {
            count(name);
            const int error = write_rest(write, first, done);
            const std::int64_t reached = first + static_cast<std::int64_t>(done);
            owner.note_success({first, reached}, write.pieces->iov_base);
            if (error == 0) {
                return size;
            }
            owner.note_failure("write", error, {reached, first + size});
            // What a back end makes of a short write harms no other rank, and one that goes on fails anew.
            if (done > 0 || result == 0) {
                return static_cast<ssize_t>(done);
            }
            errno = error;
        }
        return hides_failure(owner) ? pretend_to_write(write, size) : pass_on_failure(write, owner);
    }

    static ssize_t finish(OpenFile& file, const aiocb& request, ssize_t result, int error) {
        count(name);
        const iovec piece{const_cast<void*>(request.aio_buf), request.aio_nbytes};
        const auto size = static_cast<ssize_t>(request.aio_nbytes);
        std::size_t done = std::max<ssize_t>(result, 0);
        if (result >= 0 || error == EINTR || error == EAGAIN) {
            error = write_rest({nullptr, request.aio_fildes, &piece, 1, request.aio_offset},
                               request.aio_offset, done);
        }
        if (error == 0) {
            return size;
        }
        const auto written = static_cast<ssize_t>(done);
        const Loss loss =
            loss_in(file, "write", error, {request.aio_offset + written, request.aio_offset + size});
        if (result > 0) {
            record_short_request(file, loss, written);
            return written;
        }
        record_loss(file, loss, file.is_in_split_write ? Trace::split_write : Trace::none);
        return size;
    }

    // Whether the library, left to itself, is known or may be assumed to return a failure of this write.
    static bool reaches_the_program(const Owner& owner) {
        if (owner.file->back_end == BackEnd::ompio) {
            return current_call.is_on_own_data && ompio_returns_own_failures;
        }
        return owner.is_current_call || owner.file->back_end == BackEnd::unknown;
    }

    static bool is_mishandled(const SystemWrite& write, const Owner& owner, ssize_t result) {
        if (owner.file->back_end == BackEnd::romio) {
            return result < 0 && (!owner.is_current_call || leaves_a_round() || holds_a_lock(write));
        }
        return owner.file->back_end == BackEnd::ompio && (result >= 0 || !reaches_the_program(owner));
    }

    // An aggregator of ROMIO that fails leaves at once, while the others go into the next round.
    static bool leaves_a_round() { return current_call.is_collective_write() && state.rounds > 1; }

    static bool holds_a_lock(const SystemWrite& write) {
        return state.lock.l_type == F_WRLCK && state.locked_descriptor == write.descriptor;
    }

    // Also notes the code that the call then owes.
    static bool hides_failure(const Owner& owner) {
        const BackEnd back_end = owner.file->back_end;
        if (back_end == BackEnd::romio && owner.is_current_call) {
            const bool hides = leaves_a_round();
            state.owed_code = hides ? MPI_ERR_IO : MPI_SUCCESS;
            return hides;
        }
        if (!owner.file->is_accounted_for) {
            return false;
        }
        if (back_end == BackEnd::ompio && current_call.is_collective_write() &&
            !current_call.is_on_own_data) {
            state.owed_code = is_in_algorithm_that_returns_errors() ? ompio_error : MPI_SUCCESS;
            return true;
        }
        // ROMIO drops the error of a nonblocking collective write, and may not end its rounds.
        return back_end == BackEnd::romio;
    }

    // Only two of ompio's algorithms for gathered writes return an aggregator's error. 5.0 has neither.
    static bool is_in_algorithm_that_returns_errors() {
        if (release >= version(5, 0)) {
            return false;
        }
        const KeepErrno keep_errno;
        constexpr int deepest = 24;
        void* callers[deepest];
        return std::any_of(callers, callers + backtrace(callers, deepest), [](void* caller) {
            Dl_info object{};
            const std::string_view path = dladdr(caller, &object) != 0 ? object.dli_fname : "";
            return path.find("mca_fcoll_two_phase") != path.npos ||
                   path.find("mca_fcoll_static") != path.npos;
        });
    }

    static ssize_t pretend_to_write(const SystemWrite& write, ssize_t size) {
        count(name);
        if (write.offset == unknown_offset) {
            lseek64(write.descriptor, size, SEEK_CUR);  // The back end keeps track of the position.
        }
        return size;
    }

    // ROMIO can return with its lock held. It writes no more in this call, so the lock goes now, while
    // ROMIO's mutex still keeps another thread from taking the same range.
    static ssize_t pass_on_failure(const SystemWrite& write, const Owner& owner) {
        if (owner.file->back_end == BackEnd::romio && owner.is_current_call && holds_a_lock(write)) {
            const KeepErrno keep_errno;
            count(name);
            state.lock.l_type = F_UNLCK;
            SystemControl{write.descriptor, F_SETLK, &state.lock}.start();
        }
        return -1;
    }
};

}  // namespace shim
