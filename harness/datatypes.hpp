// Derived datatypes: the calls that make one, its type map by the standard's rules, and its handle.
#pragma once

#include <cstdint>
#include <stdexcept>

#include "elements.hpp"
#include "transcript.hpp"

namespace harness {

// For what makes a program invalid.
inline void demand(bool condition, const char* violation) {
    if (!condition) {
        throw std::invalid_argument(violation);
    }
}

using Offset = std::int64_t;
using Offsets = std::vector<Offset>;

// clang-format off
enum class Combiner {
    contiguous, vector, hvector, indexed, hindexed, indexed_block, hindexed_block, structure, subarray, darray,
    resized, dup };
inline const Names combiner_names{
    "contiguous", "vector", "hvector", "indexed", "hindexed", "indexed_block", "hindexed_block", "struct",
    "subarray", "darray", "resized", "dup"};
// clang-format on

// An array's order, its distributions, and the members of a structure.
inline constexpr Offset c_order = 0, fortran_order = 1, in_blocks = 0, in_turns = 1, of_inner = 0,
                        of_element = 1;

// One call of a constructor, around the type before it. It has MPI's own arguments, less that type, and each
// as a list. Addresses are counted in elements.
struct Construction {
    Combiner combiner;
    std::vector<Offsets> arguments;
};

using Recipe = std::vector<Construction>;  // innermost first

// Counted in elements. At first it is that of one.
struct TypeMap {
    Offsets places{0};
    Offset lower = 0;
    Offset extent = 1;

    Offset size() const { return static_cast<Offset>(places.size()); }
    bool is_dense() const { return size() == extent && (places.empty() || places.front() == 0); }

    // Where an element is if the type is repeated without end.
    Offset place_of(Offset element) const { return element / size() * extent + places[element % size()]; }

    // Throws invalid_argument if this one is empty, or the new one too large.
    TypeMap within(const Construction& construction) const;
};

inline Spelled<MPI_Datatype> handle_of(const ElementType& type) {
    return spelled(type.handle, mpi_name(type.name));
}

// A committed type. Those inside it are freed as soon as they have been used, as the standard allows, and so
// may this one be while an operation still uses it.
class Datatype : public Spelled<MPI_Datatype>, Uncopied {
public:
    Datatype(const ElementType& element, const Recipe& recipe);
    ~Datatype();

    operator MPI_Datatype() const { return value; }

private:
    bool is_derived_;
};

}  // namespace harness
