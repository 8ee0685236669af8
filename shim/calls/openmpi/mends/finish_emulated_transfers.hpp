// On a node without a fabric, flushes each endpoint that has transfers before UCX flushes them all, and waits
// between the two halves of a fetch with `MPI_REPLACE`.
//
// Without a fabric, UCX turns a put or get on the application's own memory into messages. Its flush of a
// whole worker misses those that wait for room, so the endpoints that have some are flushed first. And
// osc/ucx does not wait between the get and the put of a fetch with MPI_REPLACE, as it does for any other
// reduction.
#pragma once

#include <unistd.h>

#include <algorithm>

#include "openmpi/at_origin.hpp"
#include "openmpi/other_calls.hpp"

namespace shim {

struct FinishEmulatedTransfers : Mend {
    static constexpr std::string_view name = "finish-emulated-transfers";
    static constexpr std::string_view relies_on = "plain-bounds";
    static constexpr bool is_possible = OMPI_MAJOR_VERSION == 4;  // as its hooks
    static constexpr unsigned windows = osc::ucx;

    static void note(const Made& made) {
        if (is_on_own_memory(made.window)) {
            is_emulated = asked_once([] { return access("/dev/infiniband", F_OK) != 0; });
        }
    }

    static bool concerns(const UcxTransfer& /*call*/) { return is_emulated.load(std::memory_order_relaxed); }

    static signed char follow(const UcxTransfer& call, Rest<UcxTransfer> rest) {
        constexpr signed char in_progress = 1;
        const signed char status = rest(call);
        return status != in_progress || remember(call.endpoint) || only_observes<FinishEmulatedTransfers>()
                   ? status
                   : flush(call.endpoint);
    }

    static bool concerns(const UcxWorkerFlush& /*call*/) { return has_busy; }
    static bool triggers(const UcxWorkerFlush& /*call*/) { return has_busy; }

    // A window's last flush comes before its endpoints are closed.
    static void* act(const UcxWorkerFlush& call, Rest<UcxWorkerFlush> rest) {
        has_busy = false;
        for (std::atomic<void*>& slot : busy) {
            if (void* endpoint = slot != nullptr ? slot.exchange(nullptr) : nullptr) {
                flush(endpoint);
            }
        }
        return rest(call);
    }

    static void* follow(const UcxWorkerFlush& call, Rest<UcxWorkerFlush> rest) {
        if (only_observes<FinishEmulatedTransfers>()) {
            has_busy = false;
            std::fill(std::begin(busy), std::end(busy), nullptr);
        }
        return rest(call);
    }

    static bool concerns(const Accumulation& call) {
        return call.op == known::replace && call.fetches() && !call.is_fetch_and_op;
    }

    static bool triggers(const Accumulation& call) {
        MPI_Datatype element = concerns(call) && call.moves_data() ? element_of(call.target.type) : nullptr;
        return element != nullptr && facts_of(element).is_contiguous(2) && is_emulated &&
               is_on_own_memory(call.window);
    }

    static int act(const Accumulation& call, Rest<Accumulation> rest) { return reduce_at_origin(call, rest); }

private:
    static inline std::atomic<bool> is_emulated{false};
    static inline std::atomic<bool> has_busy{false};
    static inline std::atomic<void*> busy[256]{};

    static bool is_on_own_memory(MPI_Win window) {
        return end_of(window)->flavor == MPI_WIN_FLAVOR_CREATE ||
               end_of(window)->flavor == MPI_WIN_FLAVOR_DYNAMIC;
    }

    // False if there is no room.
    static bool remember(void* endpoint) {
        for (std::atomic<void*>& slot : busy) {
            if (void* held = slot;
                held == endpoint || (held == nullptr && slot.compare_exchange_strong(held, endpoint))) {
                has_busy = true;
                return true;
            }
        }
        return false;
    }

    static signed char flush(void* endpoint) {
        static Next<signed char(void*)> flush_endpoint("ucp_ep_flush");
        return flush_endpoint.get()(endpoint);
    }
};

}  // namespace shim
