// Once a window is freed, its memory is the application's to allocate again, and the library leaves it alone.
//
// The completions of many small transfers can lag behind the transfers. No hook reaches into that race, so
// the case runs it many times.
#include "epochs.hpp"

namespace harness {
namespace {

void reuse_freed_memory() {
    std::vector<std::string> allocations;
    for (std::size_t size = 16; size < 256; size += 16) {
        allocations.insert(allocations.end(), 16, std::string(size, '\xa5'));
    }
    for (int look = 0, found = 0; look < 4; ++look) {
        CHECKED(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, world(), &found, MPI_STATUS_IGNORE));
    }
}

CASE(LateCompletions, DoNotTouchAFreedWindow, Needs().ranks(2).taints()) {
    constexpr int count = 1500;
    Cells fetched(count);
    const Shape shape{count * sizeof(Cell)};
    for (int round = 0; round < 60; ++round) {
        {
            const RawWindow window(world(), Flavor::dynamic, shape);
            const int other = world().next();
            CHECKED(MPI_Win_lock_all(0, window));
            for (int cell = 0; cell < count; ++cell) {
                const MPI_Aint place = window.displacement(other, cell * sizeof(Cell));
                CHECKED(MPI_Get(&fetched[cell], 1, MPI_INT, other, place, 1, MPI_INT, window));
            }
            CHECKED(MPI_Win_unlock_all(window));
        }
        reuse_freed_memory();
    }
}

}  // namespace
}  // namespace harness
