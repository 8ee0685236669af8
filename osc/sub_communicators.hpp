// The ways to make a sub-communicator, and the exchange that every window on one must survive.
#pragma once

#include "harness.hpp"

namespace harness {

// Disjoint sets of world ranks. A rank may be in none.
using Partition = std::vector<std::vector<int>>;

// The index of this rank's set, or MPI_UNDEFINED.
int group_in(const Partition& partition);

// Collective over the world. Gives the null communicator to a rank in no set.
struct Constructor {
    const char* name;
    Communicator (*make)(const Partition&);
};

// MPI_Comm_split, MPI_Comm_split_type, MPI_Comm_create and MPI_Comm_create_group.
const std::vector<Constructor>& constructors();

// MPI_Cart_sub: only for equal, consecutive sets that cover the world.
Constructor cart_sub();

inline constexpr std::size_t ring_cells = 96;

// Each rank puts its pattern into its next neighbour's window, and then gets it back.
void expect_ring_to_work(const Communicator& communicator, const Window& window, int round);

}  // namespace harness
