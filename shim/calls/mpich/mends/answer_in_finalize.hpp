// Lets a rank that waits for the launcher in `MPI_Finalize` go on answering the ranks that are still closing.
//
// MPICH closes its UCX endpoints, and then blocks in a read of the launcher's socket until every rank has.
// Over TCP a later rank cannot close without an answer. So that read is put off while the workers are polled.
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "mpich/calls.hpp"
#include "runtime/kernel.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

struct AnswerInFinalize : Mend {
    static constexpr std::string_view name = "answer-in-finalize";
    static constexpr bool can_observe = false;

    static signed char follow(const UcxWorkerCreation& call, Rest<UcxWorkerCreation> rest) {
        progress = progress != nullptr ? progress : called_by_mpi("ucp_worker_progress");
        const signed char status = rest(call);
        if (status == 0 && progress != nullptr) {
            replace(nullptr, *call.worker);
        }
        return status;
    }

    static void* follow(const UcxDisconnection& call, Rest<UcxDisconnection> rest) {
        is_closing = true;
        return rest(call);
    }

    static void follow(const UcxWorkerEnding& call, Rest<UcxWorkerEnding> rest) {
        replace(call.worker, nullptr);
        is_closing = false;
        rest(call);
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
        is_closing = false;
        pollfd launcher{call.descriptor, POLLIN, 0};
        const auto is_silent = [&](int milliseconds) {
            const int ready = poll(&launcher, 1, milliseconds);
            return ready == 0 || (ready < 0 && errno == EINTR);
        };
        for (unsigned events = 1; is_silent(events == 0 ? 1 : 0);) {
            events = 0;
            for (void* worker : workers) {
                events += worker != nullptr ? reinterpret_cast<unsigned (*)(void*)>(progress)(worker) : 0;
            }
        }
        is_closing = true;
        return rest(call);
    }

private:
    static inline std::atomic<void*> workers[64]{};  // as many as MPICH has channels at most
    static inline void* progress = nullptr;
    static inline PER_THREAD bool is_closing = false;

    static void replace(void* worker, void* other) {
        for (std::atomic<void*>& slot : workers) {
            if (void* held = worker; slot.compare_exchange_strong(held, other)) {
                return;
            }
        }
    }
};

}  // namespace shim
