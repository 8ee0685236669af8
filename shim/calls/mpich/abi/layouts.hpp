// The layout that only this folder reads.
#pragma once

#include "core/library.hpp"

namespace shim {

// The attribute MPI_WIN_SIZE is the address of a field of MPIR_Win, which has these before it.
struct WindowFields {
    MPI_Aint size;
    int unit;
    void* attributes;
    const std::uint32_t* communicator;  // An object starts with MPICH's own handle for it.
    int copy_of_unit;
    MPI_Aint copy_of_size;
};

}  // namespace shim
