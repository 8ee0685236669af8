// Derived datatypes of MPI_INT, each with its type map worked out by hand from the standard's definitions.
#pragma once

#include "operations.hpp"

namespace harness {

// `count` of `type` hold a number of cells. Their offsets, in cells, may be negative.
struct Layout {
    MPI_Datatype type;
    int count;
    std::vector<std::ptrdiff_t> offsets;
};

// `make` takes a multiple of 12 cells. Every offset lies within 4 times that many cells of the buffer's
// address.
struct LayoutMaker {
    const char* name;
    Layout (*make)(int cells);
};

const std::vector<LayoutMaker>& layout_makers();

}  // namespace harness
