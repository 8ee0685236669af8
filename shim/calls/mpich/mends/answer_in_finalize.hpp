// Lets a rank that waits for the launcher in `MPI_Finalize` go on answering the ranks that are still closing.
//
// MPICH closes its UCX endpoints, and then blocks in a read of the launcher's socket until every rank has.
// Over TCP a later rank cannot close without an answer. So that read is put off while the workers are polled.
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "mpich/calls.hpp"
#include "runtime/mpi_paths.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

struct AnswerInFinalize : Mend {
    static constexpr std::string_view name = "answer-in-finalize";
    static constexpr bool can_observe = false;

    // The program may have workers of its own, in other threads.
    static void note(const UcxWorkerMade& made) {
        if (!is_mpich(made.caller)) {
            return;
        }
        for (std::atomic<void*>& slot : workers) {
            if (void* none = nullptr; slot.compare_exchange_strong(none, made.worker)) {
                return;
            }
        }
    }

    static void note(const UcxDisconnecting& disconnecting) {
        is_closing = is_closing || is_mpich(disconnecting.caller);
    }

    static void note(const UcxWorkerEnding& ending) {
        for (std::atomic<void*>& slot : workers) {
            if (void* known = ending.worker; slot.compare_exchange_strong(known, nullptr)) {
                is_closing = false;
            }
        }
    }

    static bool concerns(const AnyRead& /*call*/) { return is_closing; }

    // UCX's own descriptors never block.
    static bool triggers(const AnyRead& call) {
        const KeepErrno keep_errno;
        struct stat status {};
        return is_closing && fstat(call.descriptor, &status) == 0 && S_ISSOCK(status.st_mode) &&
               (fcntl(call.descriptor, F_GETFL) & O_NONBLOCK) == 0;
    }

    static ssize_t act(const AnyRead& call, Rest<AnyRead> rest) {
        const Site mpich = Site::of("ucp_worker_progress", reinterpret_cast<void*>(REAL(Finalize)));
        is_closing = false;
        pollfd launcher{call.descriptor, POLLIN, 0};
        const auto is_silent = [&](int milliseconds) {
            const int ready = poll(&launcher, 1, milliseconds);
            return ready == 0 || (ready < 0 && errno == EINTR);
        };
        for (unsigned events = 1; is_silent(events == 0 ? 1 : 0);) {
            events = 0;
            for (void* worker : workers) {
                events += worker != nullptr ? mpich.forward<unsigned>(worker) : 0;
            }
        }
        is_closing = true;
        return rest(call);
    }

private:
    static inline std::atomic<void*> workers[64]{};  // as many as MPICH has channels at most
    static inline PER_THREAD bool is_closing = false;
};

}  // namespace shim
