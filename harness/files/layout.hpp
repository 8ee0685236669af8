// Datatypes for views and buffers: an element, wrapped in one constructor after another.
#pragma once

#include "../datatypes.hpp"

namespace harness::files {

// Mostly `a` blocks of `b` copies, with gaps of `c`. construction_of has the exceptions.
struct Wrapping {
    Combiner constructor = Combiner::contiguous;
    int a = 0;
    int b = 0;
    int c = 0;
};

using Layout = std::vector<Wrapping>;  // innermost first

// These throw invalid_argument unless, at each level, the elements rise and lie within the type's bounds.
Recipe recipe_of(const Layout& layout);
std::vector<TypeMap> levels_of(const Layout& layout);
TypeMap map_of(const Layout& layout);

// Whether its displacements are all counted in extents, so that they scale with the data representation.
bool is_portable(const Layout& layout);

}  // namespace harness::files
