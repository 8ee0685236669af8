// What holds under MPI_Win_lock_all holds under a lock of one target too.
#include <unistd.h>

#include "epochs.hpp"

namespace harness {
namespace {

TOPIC(SingleLock, all_flavors);

CASE_P(SingleLock, IsCoveredByFlushAll, pair_of_ranks()) {
    constexpr int cells = 8;
    const Window window(world(), parameter(), cells);
    window.fill(world_rank());
    window.settle();
    for (const bool is_local : {false, true}) {
        if (world_rank() == 0) {
            Cells fetched(cells, guard_cell);
            CHECKED(MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window));
            CHECKED(MPI_Get(fetched.data(), cells, MPI_INT, 1, window.at(1), cells, MPI_INT, window));
            is_local ? CHECKED(MPI_Win_flush_local_all(window)) : CHECKED(MPI_Win_flush_all(window));
            if (fetched != pattern_of(1, cells)) {
                fail("wrong data", "a get was not complete after a flush of all targets",
                     {{"problem", "early_flush"}});
            }
            CHECKED(MPI_Win_unlock(1, window));
        }
        world().barrier();
    }
}

// A library may skip its own lock for atomics then, but not their order.
CASE(ExclusiveLock, KeepsTheOrderOfAtomics, Needs().ranks(2).across("osc")) {
    constexpr int rounds = 20;
    const Window window(world(), Flavor::create, 1);
    for (int round = 0; round < rounds; ++round) {
        const Cell before = cell_of(1, round, 0);
        const Cell swapped = cell_of(0, round, 1);
        const Cell last = cell_of(0, round, 2);
        window.store({before});
        window.settle();
        if (world_rank() == 0) {
            Cell fetched = 0;
            CHECKED(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window));
            world().barrier();
            usleep(300);
            CHECKED(MPI_Fetch_and_op(&swapped, &fetched, MPI_INT, 1, window.at(1), MPI_REPLACE, window));
            CHECKED(MPI_Accumulate(&last, 1, MPI_INT, 1, window.at(1), 1, MPI_INT, MPI_REPLACE, window));
            CHECKED(MPI_Win_unlock(1, window));
            expect_cells({fetched}, {before}, "a swap and then an accumulate", {{"problem", "reordered"}});
        } else {
            world().barrier();
            // A busy target holds up whatever needs its help. The origin may wait for that, so no event can
            // end this.
            usleep(2000);
        }
        window.settle();
        expect_cells(window.local(), {world_rank() == 1 ? last : before}, "a swap and then an accumulate",
                     {{"problem", "reordered"}});
    }
}

// An assertion holds for one epoch.
CASE(NocheckLock, LeavesLaterLocksSound, Needs().ranks(2).across("osc").own_job()) {
    start_mpi();
    const Window window(world(), Flavor::allocate, 1);
    for (const int assertion : {int{MPI_MODE_NOCHECK}, 0, 0}) {
        CHECKED(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, world().next(), assertion, window));
        CHECKED(MPI_Win_unlock(world().next(), window));
    }
}

}  // namespace
}  // namespace harness
