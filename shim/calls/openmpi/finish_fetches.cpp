// finish-fetches, for ucx-fetch-overtaken.
//
// osc/ucx orders its atomics by a lock of its own, which it skips under an exclusive lock. On a window that
// has had one, this completes each MPI_Fetch_and_op and MPI_Compare_and_swap under MPI_Win_lock before the
// next starts.
#include "mends.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "finish-fetches";

WindowFacts* affected(MPI_Win window) {
    WindowFacts* facts = watch::has(window) && needs<mend>() ? facts_of(window) : nullptr;
    return facts != nullptr && facts->component == Component::ucx ? facts : nullptr;
}

}  // namespace

bool wants_fetches_finished() { return needs<mend>(); }

// Threads may lock different targets at once.
void count_single_lock(MPI_Win window, int change, bool is_exclusive) {
    if (WindowFacts* facts = affected(window)) {
        __atomic_add_fetch(&facts->single_locks, change, __ATOMIC_RELAXED);
        if (is_exclusive) {
            __atomic_store_n(&facts->has_had_exclusive_lock, true, __ATOMIC_RELAXED);
        }
    }
}

int finish_fetch(int code, int rank, MPI_Win window) {
    const WindowFacts* facts = code == MPI_SUCCESS && rank != MPI_PROC_NULL ? affected(window) : nullptr;
    if (facts == nullptr || !__atomic_load_n(&facts->has_had_exclusive_lock, __ATOMIC_RELAXED) ||
        __atomic_load_n(&facts->single_locks, __ATOMIC_RELAXED) <= 0) {
        return code;
    }
    count(mend);
    return REAL(Win_flush_local)(rank, window);
}

}  // namespace shim
