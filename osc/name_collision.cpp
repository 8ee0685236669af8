// Windows on disjoint sub-communicators never share memory, even when the groups make them in the same
// instant.
#include "harness.hpp"

namespace harness {
namespace {

constexpr std::size_t cells = 1024;

TOPIC(WindowNameCollision, one_of(Flavor::allocate, Flavor::create, Flavor::shared, Flavor::dynamic));

CASE_P(WindowNameCollision, GroupsKeepTheirOwnWindows,
       Needs().ranks(4).across("osc").across("shmem").one_node()) {
    const Communicator pair = world().split_into_groups_of(2);
    const int group = world_rank() / 2;
    std::optional<Lockstep> lockstep(std::in_place, group, 2);
    const ProbedWindow window(pair, parameter(), cells);
    lockstep.reset();
    world().barrier();
    require_lockstep_for(window.segments(), group);

    for (const int turn : {0, 1}) {
        if (group == turn) {
            window->fill(world_rank());
        }
        world().barrier();
    }
    expect_pattern(window->local(), world_rank());
    expect_private_to_group(window.segments(), group);
}

// The program of https://github.com/open-mpi/ompi/issues/7393: 8 ranks, groups of 4, 10 integers each.
CASE(ReportedShape, GroupsOfFourKeepTenIntegers, Needs().ranks(8).across("osc").across("shmem").one_node()) {
    constexpr int integers = 10;
    const int first = world_rank() / 4 * 4;
    MPI_Comm handle = MPI_COMM_NULL;
    CHECKED(MPI_Comm_create(world(), Group(world(), {first, first + 1, first + 2, first + 3}), &handle));
    const Communicator four(handle);
    require(Flavor::allocate);

    int* base = nullptr;
    MPI_Win window = MPI_WIN_NULL;
    const Segments before = mapped_segments();
    {
        const Lockstep lockstep(first / 4, 2);
        CHECKED(MPI_Win_allocate(integers * sizeof(int), sizeof(int), MPI_INFO_NULL, four, &base, &window));
    }
    const Segments segments = mapped_segments() - before;
    std::copy_n(pattern_of(world_rank(), integers).begin(), integers, base);
    world().barrier();
    require_lockstep_for(segments, first / 4);

    expect_pattern(Cells(base, base + integers), world_rank());
    expect_private_to_group(segments, first / 4);
    CHECKED(MPI_Win_free(&window));
}

}  // namespace
}  // namespace harness
