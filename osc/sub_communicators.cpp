#include "sub_communicators.hpp"

namespace harness {
namespace {

std::vector<int> members_in(const Partition& partition) {
    const int group = group_in(partition);
    return group == MPI_UNDEFINED ? std::vector<int>() : partition[group];
}

Communicator by_split(const Partition& partition) { return world().split(group_in(partition)); }

// As applications find the ranks of their team that share a node.
Communicator by_split_type(const Partition& partition) {
    const Communicator team = by_split(partition);
    MPI_Comm handle = MPI_COMM_NULL;
    if (!team.is_null()) {
        CHECKED(MPI_Comm_split_type(team, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &handle));
    }
    return Communicator(handle);
}

Communicator by_create(const Partition& partition) {
    MPI_Comm handle = MPI_COMM_NULL;
    CHECKED(MPI_Comm_create(world(), Group(world(), members_in(partition)), &handle));
    return Communicator(handle);
}

Communicator by_create_group(const Partition& partition) {
    MPI_Comm handle = MPI_COMM_NULL;
    if (const int group = group_in(partition); group != MPI_UNDEFINED) {
        CHECKED(MPI_Comm_create_group(world(), Group(world(), partition[group]), group, &handle));
    }
    return Communicator(handle);
}

Communicator by_cart_sub(const Partition& partition) {
    const int extents[] = {static_cast<int>(partition.size()), static_cast<int>(partition[0].size())};
    const int periodic[] = {0, 0};
    const int kept[] = {0, 1};
    MPI_Comm handle = MPI_COMM_NULL;
    CHECKED(MPI_Cart_create(world(), 2, extents, periodic, 0, &handle));
    const Communicator grid(handle);
    CHECKED(MPI_Cart_sub(grid, kept, &handle));
    return Communicator(handle);
}

}  // namespace

int group_in(const Partition& partition) {
    for (std::size_t group = 0; group < partition.size(); ++group) {
        if (std::count(partition[group].begin(), partition[group].end(), world_rank()) != 0) {
            return static_cast<int>(group);
        }
    }
    return MPI_UNDEFINED;
}

const std::vector<Constructor>& constructors() {
    static const std::vector<Constructor> all{{"split", by_split},
                                              {"split_type", by_split_type},
                                              {"comm_create", by_create},
                                              {"create_group", by_create_group}};
    return all;
}

Constructor cart_sub() { return {"cart_sub", by_cart_sub}; }

void expect_ring_to_work(const Communicator& communicator, const Window& window, int round) {
    const int next = communicator.next();
    const Cells sent = pattern_of(world_rank(), ring_cells, round);
    Cells fetched(ring_cells);

    window.fence();
    CHECKED(MPI_Put(sent.data(), ring_cells, MPI_INT, next, window.at(next), ring_cells, MPI_INT, window));
    window.fence();
    CHECKED(MPI_Get(fetched.data(), ring_cells, MPI_INT, next, window.at(next), ring_cells, MPI_INT, window));
    window.fence(MPI_MODE_NOSUCCEED);

    expect_pattern(window.local(), communicator.world_rank_of(communicator.previous()), round);
    expect_cells(fetched, sent);
}

}  // namespace harness
