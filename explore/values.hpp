// The element types, and what the reductions do to their values.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reductions.hpp"

namespace explore {

using harness::Reduction;
using harness::reduction_names;

// The standard's groups of types. An address is one of its multi-language types.
enum class Group { integer, address, floating, complex, logical, byte, pair };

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
    const char* in_c;
    Group group;
    int bits;  // of `first`, if that is an integer
    bool is_signed;
    int extent;
    void (*store)(void* place, Value value);
    Value (*load)(const void* place);
};

const std::vector<ElementType>& element_types();

bool can_reduce(const ElementType& type, Reduction reduction);
bool can_swap(const ElementType& type);
bool is_integral(const ElementType& type);

Value reduced(const ElementType& type, Reduction reduction, Value old, Value operand);

// Plain values are so small that no program's sums overflow. Wide ones use every bit of an integer.
Value value_at(const ElementType& type, bool wide, int seed, int index);

// For a product that must not overflow: 1, -1, or i.
Value unit_at(const ElementType& type, int seed, int index);

// As an initializer in C.
std::string literal(const ElementType& type, Value value);

}  // namespace explore
