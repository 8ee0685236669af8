// A get reaches the rank that it names, however the ranks lie on their nodes.
#include "epochs.hpp"

namespace harness {
namespace {

TOPIC(EveryTarget, all_flavors);

CASE_P(EveryTarget, GivesItsOwnData, four_ranks()) {
    const Window window(world(), parameter(), 1);
    Cells fetched(world_size());
    Cells expected;
    window.fill(world_rank());
    window.fence();
    for (int target = 0; target < world_size(); ++target) {
        CHECKED(MPI_Get(&fetched[target], 1, MPI_INT, target, window.at(target), 1, MPI_INT, window));
        expected.push_back(cell_of(target, 0, 0));
    }
    window.fence(MPI_MODE_NOSUCCEED);
    expect_cells(fetched, expected, "a get from each rank", {{"problem", "other_target"}});
}

}  // namespace
}  // namespace harness
