// The element types, and what the reductions do to their values.
#pragma once

#include <cstdint>

#include "words.hpp"

namespace harness {

// The standard's groups of types. An address is one of its multi-language types, or an integer of Fortran.
enum class TypeGroup { integer, address, floating, complex, logical, byte, pair };

// Every number here is a whole one, so that floating point is exact in any order. `second` is an imaginary
// part, or a pair's index.
struct Value {
    std::int64_t first = 0;
    std::int64_t second = 0;

    bool operator==(const Value& other) const { return first == other.first && second == other.second; }
    bool operator!=(const Value& other) const { return !(*this == other); }
};

struct ElementType {
    std::string name;  // MPI's, less its prefix and in lower case
    MPI_Datatype handle;
    std::string in_c;
    TypeGroup group;
    int bits;  // of `first`, if that is an integer
    bool is_signed;
    int extent;
    void (*store)(void* place, Value value);
    Value (*load)(const void* place);

    bool has_second() const { return group == TypeGroup::pair || group == TypeGroup::complex; }
};

// The first so many are those of the explorer's programs. An MPI may lack the later ones of Fortran and C++.
inline constexpr std::size_t explored_types = 27;
const std::vector<ElementType>& element_types();

// Null if this MPI's header has no such type.
const ElementType* element_named(const std::string& name);

bool can_reduce(const ElementType& type, Reduction reduction);
bool can_swap(const ElementType& type);
bool is_integral(const ElementType& type);

Value reduced(const ElementType& type, Reduction reduction, Value old, Value operand);

// The number as an integer of this type has it.
std::int64_t wrapped(const ElementType& type, std::uint64_t number);

// As an initializer in C.
std::string literal(const ElementType& type, Value value);

}  // namespace harness
