// A window that is freed leaves no descriptor, mapping or memory behind. The runner looks for files.
#include <unistd.h>

#include <fstream>

#include "operations.hpp"

namespace harness {
namespace {

constexpr int windows = 40;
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

class FreedWindows : public testing::TestWithParam<Flavor> {};

// The first windows fill pools and caches. What grows with nearly every later one is a leak.
CASE_P(FreedWindows, LeaveNothingBehind, pair_of_ranks()) {
    use_and_free_windows(GetParam(), 5);
    const Holdings before;
    use_and_free_windows(GetParam(), windows);
    const Holdings after;

    const auto expect_no_growth = [](long growth, const char* what) {
        if (growth > windows * 3 / 4) {
            fail("leak", text(windows, " windows that were freed left ", growth, ' ', what));
        }
    };
    expect_no_growth(after.descriptors - before.descriptors, "descriptors");
    expect_no_growth(after.segments - before.segments, "shared mappings");
    expect_no_growth(
        (after.pages - before.pages) * sysconf(_SC_PAGESIZE) / static_cast<long>(cells_each * sizeof(Cell)),
        "windows' worth of memory");
}

PARAMETERS(FreedWindows, every_flavor());

}  // namespace
}  // namespace harness
