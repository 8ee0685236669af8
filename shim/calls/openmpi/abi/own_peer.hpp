// The record that osc/rdma keeps, in a window whose parts differ, for the rank itself as a target.
#pragma once

#include "openmpi/abi/internals.hpp"

namespace shim {

// For the attributes that every window has.
template <typename Value>
Value attribute_of(MPI_Win window, int key) {
    void* value = nullptr;
    int found = 0;
    REAL(Win_get_attr)(window, key, &value, &found);
    return static_cast<Value>(value);
}

// The end of ompi_osc_rdma_peer_extended_t.
struct PeerEnd {
    Word base;
    Word local_base;
    void* registration;
    std::size_t size;
    Unit unit;
};

// The displacement unit that every rank has, or 0 if they differ or the layout is not this one.
Unit common_unit_of(MPI_Win window);

// Null if every rank has the same displacement unit. So it is for a layout that is not this one, which is
// said.
PeerEnd* own_peer_of(MPI_Win window);

}  // namespace shim
