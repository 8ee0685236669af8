// Accumulates from many ranks or threads lose no update, and those from one origin keep their order.
#include <thread>

#include "epochs.hpp"

namespace harness {
namespace {

constexpr int turns = 100;
constexpr int long_vector = 600;

// Each way adds 1 to the first `cells` of rank 1's window, and gives the first cell's old value, or -1.
struct Increment {
    const char* name;
    int cells;
    Cell (*add_one)(const Window&, int cells);
};

Cell by_accumulate(const Window& window, int cells) {
    const Cells ones(cells, 1);
    CHECKED(MPI_Accumulate(ones.data(), cells, MPI_INT, 1, window.at(1), cells, MPI_INT, MPI_SUM, window));
    CHECKED(MPI_Win_flush_local(1, window));
    return -1;
}

Cell by_get_accumulate(const Window& window, int cells) {
    const Cells ones(cells, 1);
    Cells old(cells);
    CHECKED(MPI_Get_accumulate(ones.data(), cells, MPI_INT, old.data(), cells, MPI_INT, 1, window.at(1),
                               cells, MPI_INT, MPI_SUM, window));
    CHECKED(MPI_Win_flush(1, window));
    return old[0];
}

Cell by_fetch_and_op(const Window& window, int /*cells*/) {
    const Cell one = 1;
    Cell old = 0;
    CHECKED(MPI_Fetch_and_op(&one, &old, MPI_INT, 1, window.at(1), MPI_SUM, window));
    CHECKED(MPI_Win_flush(1, window));
    return old;
}

Cell by_compare_and_swap(const Window& window, int /*cells*/) {
    for (Cell guess = 0;;) {
        const Cell next = guess + 1;
        Cell old = 0;
        CHECKED(MPI_Compare_and_swap(&next, &guess, &old, MPI_INT, 1, window.at(1), window));
        CHECKED(MPI_Win_flush(1, window));
        if (old == guess) {
            return old;
        }
        if (old < guess) {
            fail("wrong data", text("a counter that only grows went from ", guess, " back to ", old));
            return -1;
        }
        guess = old;
        sched_yield();
    }
}

// The same reduction on the same type is atomic across the calls too, whatever their length.
Cell by_every_call_in_turn(const Window& window, int /*cells*/) {
    static thread_local int turn = world_rank();
    if (++turn % 3 == 0) {
        return by_fetch_and_op(window, 1);
    }
    if (turn % 3 == 1) {
        return by_accumulate(window, 1);
    }
    Cells addends(long_vector, 0);
    addends[0] = 1;
    CHECKED(MPI_Accumulate(addends.data(), long_vector, MPI_INT, 1, window.at(1), long_vector, MPI_INT,
                           MPI_SUM, window));
    CHECKED(MPI_Win_flush(1, window));
    return -1;
}

const Increment increments[] = {
    {"accumulate", 1, by_accumulate},          {"long_accumulate", long_vector, by_accumulate},
    {"get_accumulate", 1, by_get_accumulate},  {"long_get_accumulate", long_vector, by_get_accumulate},
    {"fetch_and_op", 1, by_fetch_and_op},      {"compare_and_swap", 1, by_compare_and_swap},
    {"mixed_calls", 1, by_every_call_in_turn},
};

void count_together(Flavor flavor, const Increment& increment, int threads) {
    const Window window(world(), flavor, long_vector);
    window.store(Cells(long_vector, 0));
    Cells tickets(static_cast<std::size_t>(threads) * turns);
    with_lock_all(window, [&] {
        const auto count = [&](int thread) {
            for (int turn = 0; turn < turns; ++turn) {
                tickets[thread * turns + turn] = increment.add_one(window, increment.cells);
            }
        };
        std::vector<std::thread> helpers;
        for (int thread = 1; thread < threads; ++thread) {
            helpers.emplace_back(count, thread);
        }
        count(0);
        std::for_each(helpers.begin(), helpers.end(), [](std::thread& helper) { helper.join(); });
    });

    const int mine = threads * turns;
    Cells everyones(static_cast<std::size_t>(mine) * world_size());
    CHECKED(MPI_Gather(tickets.data(), mine, MPI_INT, everyones.data(), mine, MPI_INT, 1, world()));
    if (world_rank() != 1) {
        return;
    }
    const Cells counters = window.local(increment.cells);
    const auto [lowest, highest] = std::minmax_element(counters.begin(), counters.end());
    const auto total = static_cast<int>(everyones.size());
    EXPECT_TRUE(*lowest == total && *highest == total)
        << finding_mark << total << " atomic increments by " << increment.name << " made "
        << (*lowest != total ? *lowest : *highest);
    everyones.erase(std::remove(everyones.begin(), everyones.end(), -1), everyones.end());
    EXPECT_EQ(std::set<Cell>(everyones.begin(), everyones.end()).size(), everyones.size())
        << finding_mark << "two atomic increments by " << increment.name << " fetched the same value";
}

TOPIC(Contention, combined(all_flavors, increments));

CASE_P(Contention, LosesNoUpdate, four_ranks()) {
    count_together(std::get<Flavor>(parameter()), std::get<Increment>(parameter()), 1);
}

TOPIC(Threads, all_flavors);

CASE_P(Threads, LoseNoUpdateOnOneWindow, Needs().ranks(2).threads().fully_across("osc")) {
    require_threads();
    for (const Increment& increment : increments) {
        count_together(parameter(), increment, 3);
    }
}

TOPIC(Ordering, all_flavors);

// With no flush between them: each write follows the last, and each read sees the write before it.
CASE_P(Ordering, AccumulatesFromOneOriginKeepTheirOrder, pair_of_ranks()) {
    const Window window(world(), parameter(), 5000);
    const int other = world().next();
    for (const int count : {1, 5000}) {
        constexpr int writes = 12;
        std::vector<Cells> written;
        written.reserve(writes);
        Cells read(writes);
        for (int round = 0; round < writes; ++round) {
            // Long and short ones in turn, since they may take different paths.
            written.push_back(pattern_of(world_rank(), round % 2 == 0 ? count : 1, round + 1));
        }
        with_lock_all(window, [&] {
            for (int round = 0; round < writes; ++round) {
                const int length = static_cast<int>(written[round].size());
                CHECKED(MPI_Accumulate(written[round].data(), length, MPI_INT, other, window.at(other),
                                       length, MPI_INT, MPI_REPLACE, window));
                if (round % 3 == 0) {
                    CHECKED(MPI_Fetch_and_op(nullptr, &read[round], MPI_INT, other, window.at(other),
                                             MPI_NO_OP, window));
                }
            }
        });
        for (int round = 0; round < writes; round += 3) {
            expect_cells({read[round]}, {written[round][0]},
                         text("a read after a write of up to ", count, " cells"));
        }
        expect_cells(window.local(1), {cell_of(other, writes, 0)},
                     text("the last of several writes of up to ", count, " cells"));
    }
}

}  // namespace
}  // namespace harness
