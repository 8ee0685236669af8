// Continues a write that the storage cut short. After a failed write it completes the request or the
// collective call, and releases ROMIO's lock.
//
// A write that the storage refuses goes to the back end as it is, unless that would then crash, or leave the
// other ranks in the middle of a collective write. Such a failure is hidden, and comes back as an error where
// the library has a way to return one.
#pragma once

#include <dlfcn.h>
#include <execinfo.h>
#include <sys/resource.h>

#include <utility>

#include "core/telling.hpp"
#include "files/calls.hpp"
#include "files/ledger.hpp"
#include "runtime/kernel.hpp"

namespace shim {

struct FinishWrites : Mend {
    static constexpr std::string_view name = "finish-writes";
    static constexpr Certainty certainty = Certainty::seen;

    static ssize_t follow(const Shortfall<SystemWrite>& fall, Rest<Shortfall<SystemWrite>> rest) {
        const SystemWrite& write = fall.call;
        const bool is_ompio = write.file.back_end == BackEnd::ompio;
        ssize_t result = rest(fall);
        const bool is_left_short =
            result >= 0 ? is_ompio || is_intel_mpi : errno == EINTR && !reaches_the_program(write);
        if (is_left_short && is_on<FinishWrites>()) {
            count(name);
            const ssize_t done = write_rest(write, std::max<ssize_t>(result, 0));
            result = done > 0 || result == 0 ? done : -1;
        }
        const KeepErrno keep_errno;
        // What a back end makes of a short write harms no other rank, and one that goes on fails anew.
        if (result >= 0) {
            if (is_left_short && (is_ompio || current_call.last_read != unknown)) {
                expose_as<FinishWrites>(is_ompio ? "ompio-loses-failed-writes" : "intel-short-write-lost",
                                        write.file.name(), result == write.size);
            }
            return result;
        }
        const bool is_lost = !reaches_the_program(write) || leaves_a_round(write);
        if (is_lost || holds_a_lock(write)) {
            expose_as<FinishWrites>(is_ompio ? "ompio-loses-failed-writes" : "romio-failed-write-hangs",
                                    write.file.name(), !is_lost);
        }
        return !is_on<FinishWrites>() ? result
               : hides_failure(write) ? pretend(write)
                                      : pass_on_failure(write);
    }

    static int follow(const Aftermath& after, Rest<Aftermath> rest) {
        const int code = rest(after);
        const int owed = after.call.writes ? std::exchange(state().owed_code, MPI_SUCCESS) : MPI_SUCCESS;
        if (owed == ompio_error) {
            strike_owed_losses(after.call.file);
        }
        return owed != MPI_SUCCESS && code == MPI_SUCCESS ? after.call.file.raise(owed) : code;
    }

    static int follow(const SplitEnd& end, Rest<SplitEnd> rest) {
        const int code = rest(end);
        end.call.file.last_request = Manner::nonblocking;
        return strike_owed_losses(end.call.file) && code == MPI_SUCCESS ? end.call.file.raise(ompio_error)
                                                                        : code;
    }

    static int follow(const SystemLock& lock, Rest<SystemLock> rest) {
        const int result = rest(lock);
        if (result == 0) {
            state().lock = lock.range;
        }
        return result;
    }

    static bool concerns(const InnerReduction& /*reduction*/) { return current_call.step == Step::write; }

    // ROMIO's collective write finds the number of its rounds by a maximum, and ends by sharing an error
    // code.
    static int follow(const InnerReduction& reduction, Rest<InnerReduction> rest) {
        if (!concerns(reduction) || !reduction.is_a_maximum_of_the_file()) {
            return rest(reduction);
        }
        if (state().owed_code != MPI_SUCCESS && reduction.type == MPI_INT) {
            const int code = std::exchange(state().owed_code, MPI_SUCCESS);
            InnerReduction with_the_error = reduction;
            with_the_error.source = &code;
            return rest(with_the_error);
        }
        const int code = rest(reduction);
        if (reduction.type == MPI_INT) {
            state().rounds = *static_cast<const int*>(reduction.result);
        } else if (reduction.type == MPI_AINT || reduction.type == MPI_COUNT ||
                   reduction.type == MPI_OFFSET) {
            state().rounds = *static_cast<const MPI_Aint*>(reduction.result);
        }
        return code;
    }

    // It shares the code so if there is one aggregator, which is the rank that owes it.
    static int follow(const InnerBroadcast& broadcast, Rest<InnerBroadcast> rest) {
        if (state().owed_code == MPI_ERR_IO && broadcast.count == 1 && broadcast.type == MPI_INT) {
            *static_cast<int*>(broadcast.buffer) = std::exchange(state().owed_code, MPI_SUCCESS);
        }
        return rest(broadcast);
    }

    // The back end goes on to ask for the result. It may ask about a failure again and again.
    static int follow(const RequestFailure& failure, Rest<RequestFailure> rest) {
        const bool hides = is_a_write(failure.request) && is_on<FinishWrites>() && keeps_ledger;
        if (is_a_write(failure.request) && !hides &&
            std::exchange(state().failed_request, &failure.request) != &failure.request) {
            expose_as<FinishWrites>(defect_of_requests, failure.file.name(), false);
        }
        return hides ? 0 : rest(failure);
    }

    static ssize_t follow(const RequestShortfall& fall, Rest<RequestShortfall> rest) {
        if (!is_a_write(fall.request) || !is_on<FinishWrites>() || !keeps_ledger ||
            (fall.result > 0 && resubmits_short_requests)) {
            return rest(fall);
        }
        count(name);
        iovec piece{};
        const SystemWrite write = write_in_place_of(fall.file, fall.request, piece);
        const bool may_go_on = fall.result >= 0 || fall.error == EINTR || fall.error == EAGAIN;
        const ssize_t done = may_go_on ? write_rest(write, std::max<ssize_t>(fall.result, 0)) : 0;
        expose_as<FinishWrites>(fall.is_cut_by_linux() ? "request-cut-at-2-gib" : defect_of_requests,
                                fall.file.name(), done == write.size);
        const bool is_split =
            is_open_mpi && fall.file.last_request == Manner::split && !fall.file.has_started_writes;
        (is_split && done == 0) ? owe_losses() : hide_losses();
        if (Text unused; done > 0) {
            take_unshown_loss(fall.file, Since::start_of_call, unused);  // The request's count shows it.
        }
        return done > 0 ? done : write.size;
    }

private:
    static constexpr int ompio_error = MPI_ERR_OTHER;  // for any failure of the storage
    static constexpr bool resubmits_short_requests = is_open_mpi && release >= version(4, 1, 4);
    static constexpr std::string_view defect_of_requests =
        is_open_mpi ? "ompio-failed-request" : "mpich-failed-request-hangs";

    struct State {
        std::int64_t rounds;
        int owed_code;
        struct flock lock;
        const aiocb* failed_request;
    };

    static State& state() { return state_of_call<State>(); }

    // Gives how much is written in all, and leaves the cause of the rest in errno. A write at the limit on a
    // file's size raises SIGXFSZ, where one that was only cut short by it has not.
    static ssize_t write_rest(const SystemWrite& write, ssize_t done) {
        rlimit limit{};
        for (ssize_t more = 1; done < write.size && (more > 0 || (more < 0 && errno == EINTR));) {
            iovec piece{};
            const SystemWrite part = write.part(done, piece);
            const std::int64_t place =
                part.place != unknown ? part.place : syscall(SYS_lseek, part.descriptor, 0, SEEK_CUR);
            if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && static_cast<rlim_t>(place) >= limit.rlim_cur) {
                errno = EFBIG;
                note_write(part, -1, false);
                break;
            }
            more = part.attempt();
            done += std::max<ssize_t>(more, 0);
        }
        return done;
    }

    // Whether the library, left to itself, is known to return a failure of this write.
    static bool reaches_the_program(const SystemWrite& write) {
        return write.is_of_current_call() && (write.file.back_end == BackEnd::romio ||
                                              (current_call.is_on_own_data && release >= version(5, 0)));
    }

    // An aggregator of ROMIO that fails leaves at once, while the others go into the next round.
    static bool leaves_a_round(const SystemWrite& write) {
        return write.is_of_current_call() && state().rounds > std::max(current_call.exchanges, 1);
    }

    static bool holds_a_lock(const SystemWrite& write) {
        return write.file.back_end == BackEnd::romio && write.is_of_current_call() &&
               state().lock.l_type == F_WRLCK;
    }

    // Also notes the code that the call then owes. ROMIO drops the error of a nonblocking collective write.
    static bool hides_failure(const SystemWrite& write) {
        if (write.file.back_end == BackEnd::romio && write.is_of_current_call()) {
            state().owed_code = leaves_a_round(write) ? MPI_ERR_IO : MPI_SUCCESS;
            return leaves_a_round(write);
        }
        const bool gathers = write.is_of_current_call() && current_call.manner == Manner::collective &&
                             !current_call.is_on_own_data;
        if (keeps_ledger && gathers && is_in_algorithm_that_returns_errors()) {
            state().owed_code = ompio_error;
            owe_losses();
        }
        return keeps_ledger && (gathers || write.file.back_end == BackEnd::romio);
    }

    // Only two of ompio's algorithms for gathered writes return an aggregator's error. 5.0 has neither.
    static bool is_in_algorithm_that_returns_errors() {
        constexpr int deepest = 32;
        void* callers[deepest];
        return release < version(5, 0) &&
               std::any_of(callers, callers + backtrace(callers, deepest), [](void* caller) {
                   Dl_info object{};
                   const std::string_view path = dladdr(caller, &object) != 0 ? object.dli_fname : "";
                   return path.find("mca_fcoll_two_phase") != path.npos ||
                          path.find("mca_fcoll_static") != path.npos;
               });
    }

    // A back end that writes at the descriptor's position keeps track of that.
    static ssize_t pretend(const SystemWrite& write) {
        count(name);
        hide_losses();
        if (current_call.position != unknown || write.place == unknown) {
            lseek64(write.descriptor, write.size, SEEK_CUR);
        }
        return write.size;
    }

    // ROMIO can return with its lock held. It writes no more in this call, so the lock goes now, while
    // ROMIO's mutex still keeps another thread from taking the same range.
    static ssize_t pass_on_failure(const SystemWrite& write) {
        if (holds_a_lock(write)) {
            count(name);
            state().lock.l_type = F_UNLCK;
            syscall(SYS_fcntl, write.descriptor, F_SETLK, &state().lock);
        }
        return -1;
    }
};

}  // namespace shim
