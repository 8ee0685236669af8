// A rank may go on to other work once its MPI_Win_free has returned, however long the others take over
// theirs.
//
// One rank's part is large, and giving its pages back holds that rank up behind the call's barrier.
#include "sub_communicators.hpp"

namespace harness {
namespace {

CASE(SlowFreeing, EndsAfterTheOtherRankHasLeft, Needs().ranks(2).threads().fully_across("osc")) {
    constexpr std::size_t many_cells = 16 * mebibyte / sizeof(Cell);
    for (int round = 1; round <= 8; ++round) {
        {
            const std::size_t cells = world_rank() == round % 2 ? many_cells : ring_cells;
            const Window window(world(), Flavor::allocate, cells);
            std::fill_n(window.data(), cells, 0);
            const int other = world().next();
            Cell fetched = 0;
            window.fence();
            CHECKED(MPI_Put(&round, 1, MPI_INT, other, window.at(other), 1, MPI_INT, window));
            window.fence();
            CHECKED(MPI_Get(&fetched, 1, MPI_INT, other, window.at(other), 1, MPI_INT, window));
            window.fence(MPI_MODE_NOSUCCEED);
            expect_cells({window.data()[0], fetched}, {round, round}, "the cell and what a get found");
        }
        world().barrier();
    }
}

}  // namespace
}  // namespace harness
