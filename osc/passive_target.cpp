// What a flush, a request and an unlock each complete, and whom a lock keeps out.
#include "operations.hpp"

namespace harness {
namespace {

struct Flush {
    const char* name;
    bool is_remote;
    int (*call)(int target, MPI_Win);
};

const Flush flushes[] = {
    {"flush", true, [](int target, MPI_Win window) { return RETURNED(MPI_Win_flush(target, window)); }},
    {"flush_all", true, [](int, MPI_Win window) { return RETURNED(MPI_Win_flush_all(window)); }},
    {"flush_local", false,
     [](int target, MPI_Win window) { return RETURNED(MPI_Win_flush_local(target, window)); }},
    {"flush_local_all", false, [](int, MPI_Win window) { return RETURNED(MPI_Win_flush_local_all(window)); }},
    {"request", false, nullptr},
};

TOPIC(Completion, combined(all_flavors, flushes));

// Inside one epoch: the result is there, the origin buffer may be reused, and after a remote flush the
// target sees the data.
CASE_P(Completion, ComesBeforeTheUnlock, pair_of_ranks()) {
    const auto& [flavor, flush] = parameter();
    const Window window(world(), flavor, 20'000 + 2 * margin);
    const int other = world().next();
    int round = 0;
    CHECKED(MPI_Win_lock_all(0, window));
    for (const Operation& operation : operations()) {
        for (const int count : {1, 20'000}) {
            if (operation.has_request != (flush.call == nullptr)) {
                continue;
            }
            const FactScope facts(facts_of(operation, count));
            const std::size_t cells = count + 2 * margin;
            Buffers mine = buffers_of(world_rank(), cells, ++round);
            Buffers live = mine;
            window.store(mine.window);
            CHECKED(MPI_Win_sync(window));
            world().barrier();

            perform(operation, of_cells(live, margin, count, other, window));
            if (flush.call != nullptr) {
                require_success(flush.name, flush.call(other, window));
            }
            mine.result = live.result;
            std::fill(live.origin.begin(), live.origin.end(), guard_cell);
            if (!flush.is_remote) {
                CHECKED(MPI_Win_flush(other, window));
            }
            world().barrier();
            CHECKED(MPI_Win_sync(window));
            mine.window = window.local(cells);
            expect_model(operation, {static_cast<std::size_t>(count)}, mine, other, other, round,
                         text(operation.name, " of ", count, " cells, completed by ", flush.name));
        }
    }
    CHECKED(MPI_Win_unlock_all(window));
}

struct Locking {
    const char* name;
    int holder;  // MPI_LOCK_EXCLUSIVE, MPI_LOCK_SHARED, or all_ranks
    int intruder;
    int target;
};

constexpr int all_ranks = -1;

void lock(int kind, int target, MPI_Win window) {
    if (kind == all_ranks) {
        CHECKED(MPI_Win_lock_all(0, window));
    } else {
        CHECKED(MPI_Win_lock(kind, target, 0, window));
    }
}

void unlock(int kind, int target, MPI_Win window) {
    if (kind == all_ranks) {
        CHECKED(MPI_Win_unlock_all(window));
    } else {
        CHECKED(MPI_Win_unlock(target, window));
    }
}

Cell read_cell(const Window& window, int target) {
    Cell value = 0;
    CHECKED(MPI_Get(&value, 1, MPI_INT, target, window.at(target), 1, MPI_INT, window));
    CHECKED(MPI_Win_flush(target, window));
    return value;
}

void write_cell(const Window& window, int target, Cell value) {
    CHECKED(MPI_Put(&value, 1, MPI_INT, target, window.at(target), 1, MPI_INT, window));
    CHECKED(MPI_Win_flush(target, window));
}

TOPIC(Locks, combined(all_flavors,
                      one_of(Locking{"exclusive_at_holder", MPI_LOCK_EXCLUSIVE, MPI_LOCK_EXCLUSIVE, 0},
                             Locking{"exclusive_at_intruder", MPI_LOCK_EXCLUSIVE, MPI_LOCK_EXCLUSIVE, 1},
                             Locking{"exclusive_against_shared", MPI_LOCK_EXCLUSIVE, MPI_LOCK_SHARED, 0},
                             Locking{"shared_against_exclusive", MPI_LOCK_SHARED, MPI_LOCK_EXCLUSIVE, 1},
                             Locking{"exclusive_against_all", MPI_LOCK_EXCLUSIVE, all_ranks, 0},
                             Locking{"all_against_exclusive", all_ranks, MPI_LOCK_EXCLUSIVE, 1})));

// Rank 0 holds the lock, as a finished access proves, while rank 1 tries to get in and write.
CASE_P(Locks, KeepOthersOut, pair_of_ranks()) {
    const auto& [flavor, locking] = parameter();
    const Window window(world(), flavor, 1);
    window.fill(locking.target);
    window.settle();
    if (world_rank() == 0) {
        lock(locking.holder, locking.target, window);
        const Cell before = read_cell(window, locking.target);
        CHECKED(MPI_Send(nullptr, 0, MPI_INT, 1, 0, world()));
        lag_behind("intruder-tries");
        expect_cells({read_cell(window, locking.target)}, {before}, "while it held the lock");
        unlock(locking.holder, locking.target, window);
    } else {
        CHECKED(MPI_Recv(nullptr, 0, MPI_INT, 0, 0, world(), MPI_STATUS_IGNORE));
        announce("intruder-tries");
        lock(locking.intruder, locking.target, window);
        write_cell(window, locking.target, cell_of(1, 9, 0));
        unlock(locking.intruder, locking.target, window);
    }
    window.settle();
    if (world_rank() == locking.target) {
        expect_cells(window.local(), {cell_of(1, 9, 0)}, "after both unlocks");
    }
}

TOPIC(PassiveTarget, all_flavors);

// Reading, adding and writing back loses no update while the lock is exclusive.
CASE_P(PassiveTarget, ExclusiveLocksSerializeUnderContention, four_ranks()) {
    constexpr int turns = 25;
    const Window window(world(), parameter(), 1);
    window.store({0});
    window.settle();
    for (int turn = 0; turn < turns; ++turn) {
        CHECKED(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, window));
        const Cell value = read_cell(window, 2);
        sched_yield();
        write_cell(window, 2, value + 1);
        CHECKED(MPI_Win_unlock(2, window));
    }
    window.settle();
    EXPECT_EQ(window.local()[0], world_rank() == 2 ? 4 * turns : 0)
        << finding_mark << "a counter under an exclusive lock is " << window.local()[0] << " at rank "
        << world_rank();
}

// Each rank holds shared locks on all the others at once, and each epoch ends by itself.
CASE_P(PassiveTarget, SharedLocksOnSeveralTargetsOverlap, four_ranks()) {
    const Window window(world(), parameter(), 1);
    window.fill(world_rank());
    window.settle();
    Cells fetched(4);
    for (int target = 0; target < 4; ++target) {
        CHECKED(MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window));
        read_cell(window, target);
    }
    world().barrier();
    for (int target = 0; target < 4; ++target) {
        CHECKED(MPI_Get(&fetched[target], 1, MPI_INT, target, window.at(target), 1, MPI_INT, window));
    }
    for (int target = 3; target >= 0; --target) {
        CHECKED(MPI_Win_unlock(target, window));
        expect_cells({fetched[target]}, {cell_of(target, 0, 0)}, "after one of four unlocks");
    }
}

// MPI_Win_flush_all reaches every target, and not only the last one or the first.
CASE_P(PassiveTarget, FlushAllCompletesAtEveryTarget, four_ranks()) {
    const Window window(world(), parameter(), 4);
    const Cell mine = cell_of(world_rank(), 1, 0);
    window.fill(world_rank());
    window.settle();
    CHECKED(MPI_Win_lock_all(0, window));
    for (int target = 0; target < 4; ++target) {
        CHECKED(MPI_Put(&mine, 1, MPI_INT, target, window.at(target, world_rank()), 1, MPI_INT, window));
    }
    CHECKED(MPI_Win_flush_all(window));
    world().barrier();
    CHECKED(MPI_Win_sync(window));
    expect_cells(window.local(),
                 Cells{cell_of(0, 1, 0), cell_of(1, 1, 0), cell_of(2, 1, 0), cell_of(3, 1, 0)});
    CHECKED(MPI_Win_unlock_all(window));
}

// A target may free its window at once, because that call waits for the origins.
CASE(FreeingAWindow, WaitsForALateOrigin, pair_of_ranks()) {
    require(Flavor::create);
    alignas(64) static Cell memory[1];
    memory[0] = guard_cell;
    MPI_Win window = MPI_WIN_NULL;
    CHECKED(MPI_Win_create(memory, sizeof memory, sizeof(Cell), MPI_INFO_NULL, world(), &window));
    const Cell sent = cell_of(0, 1, 0);
    if (world_rank() == 0) {
        lag_behind("target-frees");
        CHECKED(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window));
        CHECKED(MPI_Put(&sent, 1, MPI_INT, 1, 0, 1, MPI_INT, window));
        CHECKED(MPI_Win_unlock(1, window));
    } else {
        announce("target-frees");
    }
    CHECKED(MPI_Win_free(&window));
    expect_cells({memory[0]}, {world_rank() == 1 ? sent : guard_cell}, "after MPI_Win_free");
}

}  // namespace
}  // namespace harness
