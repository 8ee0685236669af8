// Fences, and post, start, complete and wait, keep a rank that is ahead from running past one that is behind.
#include "epochs.hpp"

namespace harness {
namespace {

constexpr int block = 64;

void put_pattern(const Window& window, int target, const Cells& cells, std::size_t first = 0) {
    CHECKED(MPI_Put(cells.data(), block, MPI_INT, target, window.at(target, first), block, MPI_INT, window));
}

// In each half, one rank is late, and the other says when it is about to need that rank.
void try_with_a_late_rank(const Window& window, const Epoch& epoch, int round) {
    const int other = world().next();
    const Cells sent = pattern_of(world_rank(), block, round);
    const bool is_late = world_rank() == round % 2;

    if (is_late) {
        lag_behind(text("about-to-open-", round));
    }
    window.fill(world_rank(), 100 + round);
    if (!is_late) {
        announce(text("about-to-open-", round));
    }
    epoch.run(window, [&] { put_pattern(window, other, sent); });
    expect_cells(window.local(), pattern_of(other, block, round), "a put after the target's last store");

    window.fill(world_rank(), 100 + round);
    epoch.run(window, [&] {
        if (is_late) {
            lag_behind(text("about-to-close-", round));
        }
        put_pattern(window, other, sent);
        if (!is_late) {
            announce(text("about-to-close-", round));
        }
    });
    expect_cells(window.local(), pattern_of(other, block, round), "a late put, after the epoch was closed");
}

TOPIC(LateRank, combined(all_flavors, one_of(epoch_named("fence"), epoch_named("post_start"),
                                             epoch_named("post_start_test"))));

CASE_P(LateRank, IsWaitedFor, pair_of_ranks()) {
    const Window window(world(), std::get<Flavor>(parameter()), block);
    for (const int round : {1, 2}) {
        try_with_a_late_rank(window, std::get<Epoch>(parameter()), round);
    }
}

TOPIC(ActiveTarget, all_flavors);

// Rank 0 puts into rank 1's window, twice with MPI_MODE_NOCHECK and then without.
CASE_P(ActiveTarget, NocheckLeavesTheNextEpochSound, pair_of_ranks()) {
    const Window window(world(), parameter(), block);
    const Group other(world(), {world().next()});
    for (const int round : {1, 2, 3}) {
        const int assertion = round < 3 ? MPI_MODE_NOCHECK : 0;
        const Cells sent = pattern_of(0, block, round);
        if (world_rank() == 1) {
            CHECKED(MPI_Win_post(other, assertion, window));
            world().barrier();
            announce(text("waiting-", round));
            CHECKED(MPI_Win_wait(window));
            expect_cells(window.local(), sent,
                         round > 1 ? "MPI_Win_wait returned early after an epoch with MPI_MODE_NOCHECK"
                                   : "the first epoch",
                         {{"problem", round > 1 ? "early_wait" : "lost_put"}});
        } else {
            world().barrier();
            CHECKED(MPI_Win_start(other, assertion, window));
            lag_behind(text("waiting-", round));
            put_pattern(window, 1, sent);
            CHECKED(MPI_Win_complete(window));
        }
        world().barrier();
    }
}

CASE_P(ActiveTarget, AWindowThatIsOnlyReadMayBePostedWithNoput, pair_of_ranks()) {
    const Window window(world(), parameter(), block);
    const int other = world().next();
    Cells fetched(block);
    window.fill(world_rank());
    CHECKED(MPI_Win_post(Group(world(), {other}), MPI_MODE_NOPUT, window));
    CHECKED(MPI_Win_start(Group(world(), {other}), 0, window));
    CHECKED(MPI_Get(fetched.data(), block, MPI_INT, other, window.at(other), block, MPI_INT, window));
    CHECKED(MPI_Win_complete(window));
    expect_pattern(fetched, other);
    CHECKED(MPI_Win_wait(window));
}

// One fence closes an epoch and opens the next, and each epoch passes on what the last one brought.
CASE_P(ActiveTarget, FencesFollowEachOther, four_ranks()) {
    constexpr int hops = 7;
    const Window window(world(), parameter(), std::size_t{hops + 1} * block);
    window.store(pattern_of(world_rank(), block));
    window.fence(MPI_MODE_NOPRECEDE);
    for (std::size_t hop = 0; hop < hops; ++hop) {
        const Cells held(window.data() + hop * block, window.data() + (hop + 1) * block);
        put_pattern(window, world().next(), held, (hop + 1) * block);
        window.fence(hop + 1 == hops ? MPI_MODE_NOSUCCEED : 0);
    }
    const Cell* last = window.data() + std::size_t{hops} * block;
    expect_pattern(Cells(last, last + block), (world_rank() + 8 - hops) % 4);
}

// Groups of every size from none to all, the rank itself included, and one origin after another is late.
CASE_P(ActiveTarget, GroupsMayBeOfAnySize, four_ranks()) {
    const Window window(world(), parameter(), std::size_t{4} * block);
    for (int size = 0; size <= 4; ++size) {
        std::vector<int> origins;
        std::vector<int> targets;
        Cells expected = pattern_of(world_rank(), std::size_t{4} * block, 100);
        window.store(expected);
        for (int distance = 1; distance <= size; ++distance) {
            targets.push_back((world_rank() + distance) % 4);
            origins.push_back((world_rank() + 4 - distance) % 4);
            std::copy_n(pattern_of(origins.back(), block, size).begin(), block,
                        &expected[origins.back() * std::size_t{block}]);
        }
        const Cells sent = pattern_of(world_rank(), block, size);
        CHECKED(MPI_Win_post(Group(world(), origins), 0, window));
        CHECKED(MPI_Win_start(Group(world(), targets), 0, window));
        if (world_rank() == size % 4) {
            lag_behind(text("started-", size));
        } else {
            announce(text("started-", size));
        }
        for (const int target : targets) {
            put_pattern(window, target, sent, world_rank() * std::size_t{block});
        }
        CHECKED(MPI_Win_complete(window));
        CHECKED(MPI_Win_wait(window));
        expect_cells(window.local(), expected, text("groups of ", size));
        world().barrier();
    }
}

// Rank 0 accesses rank 1 and then rank 2, but rank 2 posts first.
CASE_P(ActiveTarget, StartWaitsForItsOwnTarget, four_ranks()) {
    const Window window(world(), parameter(), block);
    const Cells sent = pattern_of(0, block, 1);
    if (world_rank() == 0) {
        CHECKED(MPI_Recv(nullptr, 0, MPI_INT, 2, 0, world(), MPI_STATUS_IGNORE));
        announce("origin-starts");
        for (const int target : {1, 2}) {
            CHECKED(MPI_Win_start(Group(world(), {target}), 0, window));
            put_pattern(window, target, sent);
            CHECKED(MPI_Win_complete(window));
        }
    } else if (world_rank() < 3) {
        if (world_rank() == 1) {
            lag_behind("origin-starts");
        }
        window.fill(world_rank());
        CHECKED(MPI_Win_post(Group(world(), {0}), 0, window));
        if (world_rank() == 2) {
            CHECKED(MPI_Send(nullptr, 0, MPI_INT, 0, 0, world()));
        }
        CHECKED(MPI_Win_wait(window));
        expect_cells(window.local(), sent, "a put before its target had posted", {{"problem", "early_put"}});
    }
}

}  // namespace
}  // namespace harness
