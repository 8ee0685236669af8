// A group may have just one rank, and its window works like any other.
#include "sub_communicators.hpp"

namespace harness {
namespace {

class LoneRank : public testing::TestWithParam<Flavor> {};

CASE_P(LoneRank, MakesAWindowForItself, Needs().ranks(2).across("osc")) {
    require(GetParam());
    const Communicator alone = world().split(world_rank() == 0 ? 0 : MPI_UNDEFINED);
    if (!alone.is_null()) {
        expect_ring_to_work(alone, Window(alone, GetParam(), ring_cells), 1);
    }
}

PARAMETERS(LoneRank, testing::ValuesIn(all_flavors));

}  // namespace
}  // namespace harness
