// Lets a rank that has freed its last window of osc/ucx go on answering the ranks that still have one.
//
// All windows share one endpoint for each peer, and a fence flushes them all, also those to ranks outside its
// window. Over TCP such a rank must answer, but osc/ucx polls only while it has a window of its own. So the
// progress engine polls for it, too seldom to slow a message down.
#pragma once

#include <utility>

#include "openmpi/other_calls.hpp"
#include "openmpi/window_state.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

struct KeepAnswering : Mend {
    static constexpr std::string_view name = "keep-answering";
    static constexpr bool is_possible = release >= version(4, 0);  // as its hooks
    static constexpr unsigned windows = osc::ucx;
    static constexpr bool can_observe = false;

    static void note(const UcxPoolOpened& opened) { pool = opened.pool; }

#if OMPI_MAJOR_VERSION < 5
    // There is no pool, but one worker, which is the one that is flushed when a window is freed.
    static int follow(const Freeing& call, Rest<Freeing> rest) {
        is_freeing = true;
        const int code = rest(call);
        is_freeing = false;
        return code;
    }

    static bool concerns(const UcxWorkerFlush& /*call*/) { return is_freeing; }

    static void* follow(const UcxWorkerFlush& call, Rest<UcxWorkerFlush> rest) {
        if (std::exchange(is_freeing, false)) {
            pool = call.worker;
        }
        return rest(call);
    }
#endif

    static void note(const Freed& /*freed*/) {
        if (pool == nullptr) {
            return;
        }
        if (add_to_progress.get() == nullptr || remove_from_progress.get() == nullptr ||
            poll_ucx_pool.get() == nullptr) {
            say_standing_aside("keep-answering, since this MPI lacks a function that it needs");
        } else if (!is_polling.exchange(true)) {
            count(name);
            add_to_progress.get()(poll_now_and_then);
        }
    }

    static void note(const UcxPoolClosing& closing) {
        if (void* own = closing.pool;
            pool.compare_exchange_strong(own, nullptr) && is_polling.exchange(false)) {
            remove_from_progress.get()(poll_now_and_then);
        }
    }

private:
    static inline std::atomic<void*> pool{nullptr};
    static inline std::atomic<bool> is_polling{false};
    static inline PER_THREAD bool is_freeing = false;

    // A poll of TCP is a system call.
    static int poll_now_and_then() {
        constexpr unsigned period = 32;
        static PER_THREAD unsigned rounds = 0;
        if (++rounds % period == 0) {
            poll_ucx_pool.get()(pool);
        }
        return 0;
    }
};

}  // namespace shim
