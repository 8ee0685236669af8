// pace-requests, for ucx-many-requests-crash.
//
// Each request of osc/ucx waits in a flush of its own, and UCX dies of thousands. The library hands a request
// out again once the application has finished with it. So after a long row of new ones, all are completed.
// Requests exist only in passive epochs, where a flush is legal.
#pragma once

#include "openmpi/window_state.hpp"

namespace shim {

struct RowOfRequests {
    std::atomic<MPI_Request> first;
    std::atomic<unsigned> length;
};

struct PaceRequests : KeepsForEachWindow<RowOfRequests> {
    static constexpr std::string_view name = "pace-requests";
    static constexpr Releases releases{version(5, 0)};
    static constexpr unsigned windows = osc::ucx;
    using KeepsForEachWindow::note;

    static void note(const Made& made) { states.add(made.window); }

    template <Direction direction>
    static bool triggers(const Transfer<direction, true>& call) {
        constexpr unsigned most_outstanding = 1024;
        const RowOfRequests* row = states.find(call.window);
        return row != nullptr && row->length.load(std::memory_order_relaxed) >= most_outstanding;
    }

    template <Direction direction>
    static int act(const Transfer<direction, true>& call, Rest<Transfer<direction, true>> rest) {
        states.find(call.window)->length = 0;
        library_for(call.kind).flush_all(call.window);
        return follow(call, rest);
    }

    // Threads may lose a count between them, which only moves the limit a little.
    template <Direction direction>
    static int follow(const Transfer<direction, true>& call, Rest<Transfer<direction, true>> rest) {
        const int code = rest(call);
        if (RowOfRequests* row = code == MPI_SUCCESS ? states.find(call.window) : nullptr) {
            const unsigned length = row->length.load(std::memory_order_relaxed);
            const bool is_new_row =
                length == 0 || *call.request == row->first.load(std::memory_order_relaxed);
            if (is_new_row) {
                row->first.store(*call.request, std::memory_order_relaxed);
            }
            row->length.store(is_new_row ? 1 : length + 1, std::memory_order_relaxed);
        }
        return code;
    }
};

}  // namespace shim
