// What holds under MPI_Win_lock_all holds under a lock of one target too.
#include "epochs.hpp"

namespace harness {
namespace {

class SingleLock : public testing::TestWithParam<Flavor> {};

CASE_P(SingleLock, IsCoveredByFlushAll, pair_of_ranks()) {
    constexpr int cells = 8;
    const Window window(world(), GetParam(), cells);
    window.fill(world_rank());
    window.settle();
    for (const bool is_local : {false, true}) {
        if (world_rank() == 0) {
            Cells fetched(cells, guard_cell);
            CHECKED(MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window));
            CHECKED(MPI_Get(fetched.data(), cells, MPI_INT, 1, window.at(1), cells, MPI_INT, window));
            is_local ? CHECKED(MPI_Win_flush_local_all(window)) : CHECKED(MPI_Win_flush_all(window));
            EXPECT_TRUE(fetched == pattern_of(1, cells))
                << finding_mark << "a get was not complete after a flush of all targets";
            CHECKED(MPI_Win_unlock(1, window));
        }
        world().barrier();
    }
}

PARAMETERS(SingleLock, every_flavor());

// A library may skip its own lock for atomics then, but not their order.
CASE(ExclusiveLock, KeepsTheOrderOfAtomics, Needs().ranks(2).across("osc")) {
    constexpr int rounds = 50;
    const Window window(world(), Flavor::create, 1);
    const int next = world().next();
    for (int round = 0; round < rounds; ++round) {
        window.store({cell_of(world_rank(), round, 0)});
        window.settle();
        const Cell first = cell_of(world_rank(), round, 1);
        const Cell second = cell_of(world_rank(), round, 2);
        Cell fetched = 0;
        CHECKED(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, window));
        CHECKED(MPI_Fetch_and_op(&first, &fetched, MPI_INT, next, window.at(next), MPI_REPLACE, window));
        CHECKED(MPI_Accumulate(&second, 1, MPI_INT, next, window.at(next), 1, MPI_INT, MPI_REPLACE, window));
        CHECKED(MPI_Win_unlock(next, window));
        window.settle();
        expect_cells({fetched, window.local()[0]}, {cell_of(next, round, 0), cell_of(next, round, 2)},
                     "a swap and then an accumulate");
    }
}

// An assertion holds for one epoch.
CASE(NocheckLock, LeavesLaterLocksSound, Needs().ranks(2).across("osc").own_job()) {
    start_mpi();
    const Window window(world(), Flavor::allocate, 1);
    for (const int assertion : {MPI_MODE_NOCHECK, 0, 0}) {
        CHECKED(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, world().next(), assertion, window));
        CHECKED(MPI_Win_unlock(world().next(), window));
    }
}

}  // namespace
}  // namespace harness
