// Flushes the window whenever 250 requests of `MPI_Rput` and `MPI_Rget` may be outstanding.
//
// Each request of osc/ucx waits in a flush of its own, and UCX dies when those no longer fit its queue. The
// library hands a request out again once the application has finished with it, so no more can be outstanding
// than there have been different ones. Before those are too many, all are completed. Requests exist only in
// passive epochs, where a flush is legal.
#pragma once

#include "openmpi/window_state.hpp"

namespace shim {

// A set. Threads may count one twice between them, which only brings the flush a little sooner.
struct SeenRequests {
    static constexpr unsigned most = 250;
    static constexpr unsigned places = 509;
    std::atomic<MPI_Request> requests[places];
    std::atomic<unsigned> count;

    void add(MPI_Request request) {
        Word place = reinterpret_cast<Word>(request) % places;
        for (unsigned tried = 0; tried < places && requests[place] != request;
             ++tried, place = (place + 1) % places) {
            if (MPI_Request none = nullptr; requests[place].compare_exchange_strong(none, request)) {
                ++count;
                return;
            }
        }
    }

    void clear() {
        count = 0;
        for (auto& request : requests) {
            request.store(nullptr, std::memory_order_relaxed);
        }
    }
};

struct PaceRequests : KeepsForEachWindow<SeenRequests> {
    static constexpr std::string_view name = "pace-requests";
    static constexpr unsigned windows = osc::ucx;
    // The flush waits for every target, and nothing tells whether UCX would have run out.
    static constexpr bool is_opt_in = true;
    using KeepsForEachWindow::note;

    static void note(const Made& made) { states.add(made.window); }

    template <typename Call, IfAnyOf<Call, RequestPut, RequestGet> = true>
    static bool triggers(const Call& call) {
        const SeenRequests* seen = states.find(call.window);
        return seen != nullptr && seen->count >= SeenRequests::most;
    }

    template <typename Call, IfAnyOf<Call, RequestPut, RequestGet> = true>
    static int act(const Call& call, Rest<Call> rest) {
        if (SeenRequests* seen = states.find(call.window)) {
            seen->clear();
        }
        library_for(call.kind).flush_all(call.window);
        return follow(call, rest);
    }

    template <typename Call, IfAnyOf<Call, RequestPut, RequestGet> = true>
    static int follow(const Call& call, Rest<Call> rest) {
        const int code = rest(call);
        if (SeenRequests* seen = code == MPI_SUCCESS ? states.find(call.window) : nullptr) {
            seen->add(*call.request);
        }
        return code;
    }
};

}  // namespace shim
