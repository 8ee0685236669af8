// A group may have just one rank, and its window works like any other.
#include "sub_communicators.hpp"

namespace harness {
namespace {

TOPIC(LoneRank, all_flavors);

CASE_P(LoneRank, MakesAWindowForItself, Needs().ranks(2).across("osc")) {
    require(parameter());
    const Communicator alone = world().split(world_rank() == 0 ? 0 : MPI_UNDEFINED);
    if (!alone.is_null()) {
        expect_ring_to_work(alone, Window(alone, parameter(), ring_cells), 1);
    }
}

}  // namespace
}  // namespace harness
