// What the mends know about each live window.
#pragma once

#include "library.hpp"

namespace shim {

// The osc component of Open MPI that serves a window.
enum class Component { other, sm, rdma, ucx, pt2pt };

struct Channel;

struct WindowFacts {
    Component component = Component::other;
    bool is_dynamic = false;
    bool is_on_one_node = false;         // known only for osc/rdma
    bool is_mapped_by_all = false;       // Every rank reaches every part with loads and stores.
    unsigned sizes_to_swap = 0;          // for swap-under-lock: a sum of powers of two
    int locks = 0;                       // for unlock-after-flush
    unsigned requests = 0;               // for pace-requests
    std::uint64_t locked_ranks[8] = {};  // for flush-each-lock: a bit for each
    int single_locks = 0;                // these two for finish-fetches
    bool has_had_exclusive_lock = false;
    Channel* channel = nullptr;  // these two for match-posts
    int tag = 0;
};

// Null if there is no memory left, which ends the job soon enough.
WindowFacts* remember(MPI_Win window);
WindowFacts forget(MPI_Win window);

// Null for a window that was never remembered.
WindowFacts* facts_of(MPI_Win window);

inline Component component_of(MPI_Win window) {
    const WindowFacts* facts = facts_of(window);
    return facts != nullptr ? facts->component : Component::other;
}

}  // namespace shim
