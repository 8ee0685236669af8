// Datatypes for views and buffers: an element, wrapped in one constructor after another.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace harness::files {

using Offset = std::int64_t;
using Names = std::vector<std::string>;

// clang-format off
enum class Constructor {
    contiguous, vector, hvector, indexed, hindexed, indexed_block, hindexed_block, structure, subarray, darray,
    resized, dup };
inline const Names constructor_names{
    "contiguous", "vector", "hvector", "indexed", "hindexed", "indexed_block", "hindexed_block", "struct",
    "subarray", "darray", "resized", "dup"};
// clang-format on

// Mostly `a` blocks of `b` copies, with gaps of `c`. construction_of has the exceptions.
struct Wrapping {
    Constructor constructor = Constructor::contiguous;
    int a = 0;
    int b = 0;
    int c = 0;
};

using Layout = std::vector<Wrapping>;  // innermost first

// A type map, counted in elements.
struct Cells {
    std::vector<Offset> places{0};
    Offset lower = 0;
    Offset extent = 1;

    Offset size() const { return static_cast<Offset>(places.size()); }
    bool is_dense() const { return size() == extent && (places.empty() || places.front() == 0); }

    // Where an element is if the type is repeated without end.
    Offset place_of(Offset element) const { return element / size() * extent + places[element % size()]; }
};

// An argument of a constructor. Addresses are counted in elements.
struct Argument {
    enum Kind { integer, integers, address, addresses, constants } kind;
    std::vector<Offset> values;
    const char* spelling = "";  // of constants, in C
};

// One call of a constructor. A structure's members are the inner type and the element in turn.
struct Construction {
    Constructor constructor;
    std::vector<Argument> arguments;  // less the types
    Cells cells;
};

// Throws invalid_argument unless, at each level, the elements rise and lie within the type's bounds.
std::vector<Construction> constructions_of(const Layout& layout);
Cells cells_of(const Layout& layout);

// Whether its displacements are all counted in extents, so that they scale with the data representation.
bool is_portable(const Layout& layout);

}  // namespace harness::files
