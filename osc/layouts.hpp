// Derived datatypes that hold a number of cells. tests/unit/test_type_maps.py has their maps, worked out by
// hand.
#pragma once

#include "datatypes.hpp"

namespace harness {

struct Layout {
    const char* name;
    Offset count;
    Recipe recipe;

    // From the buffer's address, and so perhaps negative.
    Offsets offsets() const {
        TypeMap map;
        for (const Construction& construction : recipe) {
            map = map.within(construction);
        }
        return map.within({Combiner::contiguous, {{count}}}).places;
    }
};

// For a multiple of 12 cells. Every offset lies within 4 times that many cells of the buffer's address.
inline std::vector<Layout> layouts_of(Offset cells) {
    using C = Combiner;
    Offsets downwards;
    for (Offset block = cells / 2; block-- > 0;) {
        downwards.push_back(3 * block);
    }
    const Offset rows = cells / 4;
    const auto subarray = [&](Offset order) {
        return Construction{C::subarray, {{2}, {rows + 2, 6}, {rows, 4}, {1, 2}, {order}}};
    };
    return {
        {"contiguous", cells / 3, {{C::contiguous, {{3}}}}},
        {"duplicate", cells, {{C::dup, {}}}},
        {"every_other", 1, {{C::vector, {{cells}, {1}, {2}}}}},
        {"vector", 1, {{C::vector, {{cells / 3}, {3}, {5}}}}},
        // The extent of a vector ends with its last block, not with a stride.
        {"repeated_vector", cells / 4, {{C::vector, {{2}, {2}, {3}}}}},
        {"backward_hvector", 1, {{C::hvector, {{cells / 2}, {2}, {-3}}}}},
        {"shuffled_indexed", cells / 6, {{C::indexed, {{4}, {2, 0, 1, 3}, {7, 3, 0, 2}}}}},
        {"indexed_block", 1, {{C::indexed_block, {{cells / 2}, {2}, downwards}}}},
        // Contiguous, but not from the buffer's address on: only the true lower bound tells.
        {"displaced_forward", 1, {{C::hindexed, {{1}, {cells}, {5}}}}},
        {"displaced_backward", 1, {{C::hindexed, {{1}, {cells}, {-5}}}}},
        {"padded", cells, {{C::resized, {{0}, {3}}}}},
        // The lower bound moves no data.
        {"moved_bound", cells / 2, {{C::vector, {{1}, {2}, {2}}}, {C::resized, {{-1}, {2}}}}},
        // The columns of a matrix of 4 rows, whose elements interleave.
        {"transposed", cells / 4, {{C::vector, {{4}, {1}, {cells / 4}}}, {C::resized, {{0}, {1}}}}},
        {"nested_struct",
         cells / 4,
         {{C::vector, {{2}, {1}, {2}}},
          {C::structure, {{2}, {1, 2}, {4, 0}, {of_inner, of_element}}},
          {C::resized, {{0}, {8}}}}},
        {"c_subarray", 1, {subarray(c_order)}},
        {"fortran_subarray", 1, {subarray(fortran_order)}},
        // What process 1 of 3 owns of an array that is dealt out in pairs.
        {"cyclic_darray", 1, {{C::darray, {{3}, {1}, {1}, {3 * cells}, {in_turns}, {2}, {3}, {c_order}}}}},
    };
}

}  // namespace harness
