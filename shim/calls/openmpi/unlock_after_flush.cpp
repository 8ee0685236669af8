// unlock-after-flush, for pt2pt-overlapping-locks-hang.
//
// osc/pt2pt's unlock waits for all of the window's transfers, yet sends only those to its own target. With
// other locks held, a local flush sends the rest first. It waits for nothing that the unlock would not.
#include "mends.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "unlock-after-flush";

// The component serves no job with threads.
int* locks_on(MPI_Win window) {
    WindowFacts* facts = facts_of(window);
    return facts != nullptr && facts->component == Component::pt2pt && needs<mend>() ? &facts->locks
                                                                                     : nullptr;
}

}  // namespace

void note_lock(MPI_Win window) {
    if (int* locks = locks_on(window)) {
        ++*locks;
    }
}

int unlock_after_flush(int rank, MPI_Win window) {
    int* locks = rank != MPI_PROC_NULL ? locks_on(window) : nullptr;
    if (locks != nullptr && *locks > 0 && --*locks > 0) {
        count(mend);
        REAL(Win_flush_local_all)(window);
    }
    return REAL(Win_unlock)(rank, window);
}

}  // namespace shim
