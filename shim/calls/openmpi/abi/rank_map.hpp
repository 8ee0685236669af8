// How osc/rdma finds a target on another node. Each node's first rank holds a part of an array, which says of
// every rank on which node it is. Every rank has a table that leads to those parts, and to the nodes' state.
#pragma once

#include "openmpi/abi/internals.hpp"

namespace shim {

// ompi_osc_rdma_rank_data_t
struct RankPlace {
    unsigned node;
    unsigned rank_on_node;
};

// The start of ompi_osc_rdma_region_t. The rest is the transport's key for the memory.
struct NodeEntry {
    Word address;
    Word first_rank;
};

// A stretch of ompi_osc_rdma_module_t. It is found by the two communicators that it no longer has.
struct RankMap {
    char* table;
    RankPlace* own_part;
    MPI_Comm communicator;
    MPI_Comm freed[2];
    int own_node;
    int nodes;
    void* keys[2];
    std::size_t entry_size;

    NodeEntry& entry(int node) const { return *reinterpret_cast<NodeEntry*>(table + node * entry_size); }
};

// Null for a layout that is not this one.
RankMap* rank_map_of(MPI_Win window, int ranks);

}  // namespace shim
