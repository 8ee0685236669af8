// A window that is freed leaves no descriptor, mapping or memory behind. The runner looks for files.
#include <unistd.h>

#include <fstream>

#include "operations.hpp"

namespace harness {
namespace {

constexpr int windows = 14;  // in each round
constexpr std::size_t cells_each = 64 * kibibyte;

struct Holdings {
    long descriptors = static_cast<long>(names_in("/proc/self/fd").size());
    long segments = static_cast<long>(mapped_segments().size());
    long pages = [] {
        long size = 0;
        std::ifstream("/proc/self/statm") >> size;
        return size;
    }();
};

void use_and_free_windows(Flavor flavor, int count) {
    const int other = world().next();
    for (int made = 0; made < count; ++made) {
        const Window window(world(), flavor, cells_each);
        const Cell sent = cell_of(world_rank(), made, 0);
        for (const char* epoch : {"fence", "post_start", "lock_all"}) {
            epoch_named(epoch).run(window, [&] {
                CHECKED(MPI_Put(&sent, 1, MPI_INT, other, window.at(other), 1, MPI_INT, window));
            });
        }
    }
}

TOPIC(FreedWindows, all_flavors);

// A library may fill a pool or open a connection at any moment. What grows in every round is a leak.
CASE_P(FreedWindows, LeaveNothingBehind, pair_of_ranks()) {
    use_and_free_windows(parameter(), 3);
    std::vector<Holdings> rounds(1);
    while (rounds.size() <= 3) {
        use_and_free_windows(parameter(), windows);
        rounds.emplace_back();
    }
    const auto expect_no_growth = [&](long Holdings::*amount, long unit, const char* what) {
        const auto stays = [&](const Holdings& before, const Holdings& after) {
            return after.*amount - before.*amount < unit;
        };
        if (std::adjacent_find(rounds.begin(), rounds.end(), stays) == rounds.end()) {
            const long growth = (rounds.back().*amount - rounds.front().*amount) / unit;
            fail("leak", text(3 * windows, " windows that were freed left ", growth, ' ', what),
                 {{"problem", "grows"}});
        }
    };
    expect_no_growth(&Holdings::descriptors, 1, "descriptors");
    expect_no_growth(&Holdings::segments, 1, "shared mappings");
    expect_no_growth(&Holdings::pages,
                     static_cast<long>(2 * cells_each * sizeof(Cell)) / sysconf(_SC_PAGESIZE),
                     "pairs of windows' worth of memory");
}

}  // namespace
}  // namespace harness
